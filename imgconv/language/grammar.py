"""The grammar of chains: from the words of `run`, of `explain` and of step files to steps."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from imgconv.core import parsers
from imgconv.core.errors import ImgconvError, located, quoted, suggest
from imgconv.core.limits import MAX_STEPS
from imgconv.core.words import canonical
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.language import catalog, families, options, ranks
from imgconv.language.chain import Chain, convolution, pooling
from imgconv.language.options import Option
from imgconv.steps.channels import Gray
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.fit import Fit
from imgconv.steps.network import Dense, Softmax
from imgconv.steps.pointwise import Abs, Relu, Scale, Squash
from imgconv.steps.pool import Pool
from imgconv.steps.step import Step


def _dense(spec: str, folder: str) -> Step:
    from imgconv.formats.arrays import tensors

    path, part = catalog.split_part(spec, folder)
    source = Source.from_path(path)
    with located(path):
        if not tensors.holds_tensors(source):
            raise ImgconvError("dense reads weights from .npy, .npz or .safetensors files.")
        name, weights, bias = tensors.read(source, part, (2,))
        return Dense(weights, bias, name or os.path.basename(path), path)


class _Call(NamedTuple):
    """A step as it was written."""

    words: list[str]  # its arguments
    settings: dict[str, Any]  # its options, parsed, as keywords for the step
    folder: str  # where its paths start


class _Verb(NamedTuple):
    build: Callable[[_Call], Sequence[Step]]
    arguments: str = ""
    options: tuple[Option, ...] = ()


def _apply(call: _Call) -> Sequence[Step]:
    regions, mask = call.settings.pop("region", ()), call.settings.pop("mask", None)
    return convolution(call.words[0], ApplySettings(**call.settings), regions, mask, call.folder).steps


def _pool(call: _Call) -> Sequence[Step]:
    regions, mask = call.settings.pop("region", ()), call.settings.pop("mask", None)
    return pooling(Pool(**call.settings), regions, mask, call.folder).steps


VERBS = {
    "apply": _Verb(_apply, "KERNEL", (*options.APPLY.values(), *options.SELECT.values(), options.GRAY)),
    "pool": _Verb(_pool, "", (*options.POOL.values(), *options.SELECT.values(), options.GRAY)),
    "fit": _Verb(lambda call: [Fit(parsers.size(1)(call.words[0]), **call.settings)], "SIZE", (*options.FIT.values(),)),
    "relu": _Verb(lambda call: [Relu()]),
    "abs": _Verb(lambda call: [Abs()]),
    "tanh": _Verb(lambda call: [Squash("tanh")]),
    "sigmoid": _Verb(lambda call: [Squash("sigmoid")]),
    "gray": _Verb(lambda call: [Gray()]),
    "scale": _Verb(lambda call: [Scale(*map(parsers.parse_finite, call.words))], "FACTOR [OFFSET]"),
    "dense": _Verb(lambda call: [_dense(call.words[0], call.folder)], "FILE#TENSOR"),
    "softmax": _Verb(lambda call: [Softmax()]),
}


def _verb(word: str) -> _Verb:
    name = canonical(word)
    if name in VERBS:
        return VERBS[name]
    if name.partition(":")[0] in (*catalog.built_in(), *families.FAMILIES, *ranks.RANKS):
        raise ImgconvError(f"{quoted(word)} is a kernel, not a step. Write: apply {word}")
    if name in ("resize", "shrink", "thumbnail", "crop"):
        raise ImgconvError(f"there is no step {quoted(word)}. Did you mean fit SIZE, or fit SIZE --crop?")
    raise ImgconvError(f"there is no step {quoted(word)}. {suggest(name, VERBS, 'Use ' + ', '.join(VERBS) + '.')}")


def _call(name: str, verb: _Verb, words: Iterator[str], folder: str) -> _Call:
    """Sort a step's words into arguments and options."""
    call = _Call([], {}, folder)
    flags = {flag: each for each in verb.options for flag in (each.flag, each.short, each.opposite) if flag}
    for word in words:
        if not word.startswith("-") or parsers.NEGATIVE.match(word):
            call.words.append(word)
            continue
        flag, _, attached = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        option = flags.get(canonical(flag))
        if option is None:
            hint = suggest(canonical(flag), flags, "Options of input and output go outside the steps.")
            raise ImgconvError(f"{name} has no option {quoted(flag)}. {options.ELSEWHERE.get(canonical(flag), hint)}")
        if not option.takes_value:
            if attached:
                raise ImgconvError(f"{option.flag} takes no value.")
            call.settings[option.name] = canonical(flag) != option.opposite
        elif (value := attached or next(words, None)) is None:
            raise ImgconvError(f"{option.flag} needs a value.")
        elif option.repeats:
            call.settings[option.name] = call.settings.get(option.name, ()) + option.parse(value)
        else:
            call.settings[option.name] = option.parse(value)
    return call


def _step(words: list[str], folder: str) -> Sequence[Step]:
    name, verb = canonical(words[0]), _verb(words[0])
    call, wanted = _call(name, verb, iter(words[1:]), folder), verb.arguments.split()
    required = [each for each in wanted if not each.startswith("[")]
    if not len(required) <= len(call.words) <= len(wanted):
        hint = " Put a kernel's numbers in quotes." if name == "apply" and call.words else ""
        given = quoted(" ".join(call.words))
        raise ImgconvError(f"{name} takes {verb.arguments or 'no argument'}, but has {given}.{hint}")
    if call.settings.pop("gray", False):
        return [Gray(), *verb.build(call)]
    return verb.build(call)


def _split(line: str) -> list[list[str]]:
    """Split a line into steps and words. Quotes group, `#` starts a comment, and a backslash is just a character."""
    steps: list[list[str]] = [[]]
    for token in re.findall(r"""\||#.*|(?:"[^"]*"|'[^']*'|[^\s|"'])+|["']""", line):
        if token in ("'", '"'):
            raise ImgconvError(f"a quote ({token}) is never closed.")
        if token == "|":
            steps.append([])
        elif not token.startswith("#"):
            steps[-1].append(re.sub(r""""([^"]*)"|'([^']*)'""", r"\1\2", token))
    if [] in steps[1:-1]:
        raise ImgconvError("there is no step between two bars. Remove one.")
    # A pipeline that was pasted from a shell names the program before each step.
    return [words[1:] if words[0] == "imgconv" and len(words) > 1 else words for words in steps if words]


def parse(spec: str) -> Chain:
    """Read steps joined by `|`, or `@FILE` with a step on each line.

    >>> [step.title for step in parse("apply '-1 0 1' | relu | pool --size 3").steps]
    ['apply 3x1', 'relu', 'max pool 3x3']
    """
    path = os.path.expanduser(spec[1:]) if spec.startswith("@") else ""
    if not path and spec.endswith(".steps") and os.path.isfile(spec):
        raise ImgconvError(f"to read steps from a file, put @ before its name: @{spec}")
    source = Source.from_path(path) if path else None
    with located(path):
        written = (reader.decoded(source) if source else spec).translate(str.maketrans("“”‘’−–", "\"\"''--"))
        found = []
        for number, line in enumerate(written.splitlines(), 1):
            with located(f"line {number}" if path else ""):
                found += [(number, words) for words in _split(line)]
            if len(found) > MAX_STEPS:
                raise ImgconvError(f"the steps are past the limit of {MAX_STEPS}.")
        if not found:
            raise ImgconvError("there are no steps. Write some, such as 'apply blur | pool'.")
        steps: list[Step] = []
        for index, (number, words) in enumerate(found, 1):
            with located(f"line {number}" if path else f"step {index}"):
                steps += _step(words, os.path.dirname(path))
    return Chain(tuple(steps), os.path.splitext(os.path.basename(path))[0], path or None)
