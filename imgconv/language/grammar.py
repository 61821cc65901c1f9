"""The grammar of chains: from the words of `run`, of `explain` and of step files to steps."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from imgconv.core import parsers
from imgconv.core.errors import ImgconvError, located, quoted, suggest
from imgconv.core.words import canonical
from imgconv.formats.source import Source
from imgconv.language import catalog, options, script
from imgconv.language.chain import Chain, convolution, pooling
from imgconv.language.folder import Folder
from imgconv.language.options import Option
from imgconv.language.script import Written
from imgconv.steps.channels import Gray
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.network import Dense, Softmax
from imgconv.steps.pointwise import Abs, Relu, Scale, Squash
from imgconv.steps.pool import Pool
from imgconv.steps.step import Step


def _dense(spec: str, folder: Folder) -> Step:
    from imgconv.formats.arrays import tensors

    path, part = folder.split(spec)
    source = Source.from_path(folder.opened(path))
    with located(path):
        if not tensors.holds_tensors(source):
            raise ImgconvError("dense reads weights from .npy, .npz or .safetensors files.")
        name, weights, bias = tensors.read(source, part, (2,))
        return Dense(weights, bias, name or os.path.basename(path), path)


class _Call(NamedTuple):
    """A step as it was written."""

    words: list[str]  # its arguments
    settings: dict[str, Any]  # its options, parsed, as keywords for the step
    folder: Folder  # where its paths start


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


def _fit(call: _Call) -> Sequence[Step]:
    from imgconv.steps.fit import Fit

    return [Fit(parsers.size(1)(call.words[0]), **call.settings)]


def _ink(call: _Call) -> Sequence[Step]:
    from imgconv.steps.ink import Ink

    return [Ink(parsers.size(1)(call.words[0]))]


VERBS = {
    "apply": _Verb(_apply, "KERNEL", (*options.APPLY.values(), *options.SELECT.values(), options.GRAY)),
    "pool": _Verb(_pool, "", (*options.POOL.values(), *options.SELECT.values(), options.GRAY)),
    "fit": _Verb(_fit, "SIZE", (*options.FIT.values(),)),
    "ink": _Verb(_ink, "SIZE"),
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
    from imgconv.language import families, ranks

    if name.partition(":")[0] in (*catalog.built_in(), *families.FAMILIES, *ranks.RANKS):
        raise ImgconvError(f"{quoted(word)} is a kernel, not a step. Write: apply {word}")
    if name in ("resize", "shrink", "thumbnail", "crop"):
        raise ImgconvError(f"there is no step {quoted(word)}. Did you mean fit SIZE, or fit SIZE --crop?")
    raise ImgconvError(f"there is no step {quoted(word)}. {suggest(name, VERBS, 'Use ' + ', '.join(VERBS) + '.')}")


def sorted_words(words: Sequence[str]) -> tuple[list[str], list[tuple[Option, str | bool]]]:
    """Sort what follows a step's name into arguments and options. A flag's value says whether it is on."""
    name, rest = canonical(words[0]), iter(words[1:])
    flags = {flag: each for each in _verb(words[0]).options for flag in (each.flag, each.short, each.opposite) if flag}
    arguments: list[str] = []
    given: list[tuple[Option, str | bool]] = []
    for word in rest:
        if not word.startswith("-") or parsers.NEGATIVE.match(word):
            arguments.append(word)
            continue
        flag, _, attached = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        option = flags.get(canonical(flag))
        if option is None:
            hint = suggest(canonical(flag), flags, "Options of input and output go outside the steps.")
            raise ImgconvError(f"{name} has no option {quoted(flag)}. {options.ELSEWHERE.get(canonical(flag), hint)}")
        if not option.takes_value:
            if attached:
                raise ImgconvError(f"{option.flag} takes no value.")
            given.append((option, canonical(flag) != option.opposite))
        elif (value := attached or next(rest, None)) is None:
            raise ImgconvError(f"{option.flag} needs a value.")
        else:
            given.append((option, value))
    return arguments, given


def built(step: Written) -> tuple[Step, ...]:
    """Return what a written step stands for: one step, or several if its options add some."""
    name, verb = canonical(step.words[0]), _verb(step.words[0])
    arguments, given = sorted_words(step.words)
    settings: dict[str, Any] = {}
    for option, value in given:
        parsed = option.parse(value)
        settings[option.name] = settings.get(option.name, ()) + parsed if option.repeats else parsed
    wanted = verb.arguments.split()
    required = [each for each in wanted if not each.startswith("[")]
    if not len(required) <= len(arguments) <= len(wanted):
        hint = " Put a kernel's numbers in quotes." if name == "apply" and arguments else ""
        raise ImgconvError(
            f"{name} takes {verb.arguments or 'no argument'}, but has {quoted(' '.join(arguments))}.{hint}"
        )
    first = [Gray()] if settings.pop("gray", False) else []
    return (*first, *verb.build(_Call(arguments, settings, step.folder)))


def parse(spec: str) -> Chain:
    """Read steps joined by `|`. `@FILE` stands for the steps on that file's lines.

    >>> [step.title for step in parse("apply '-1 0 1' | relu | pool --size 3").steps]
    ['apply 3x1', 'relu', 'max pool 3x3']
    """
    written = script.steps_in(spec)
    steps: list[Step] = []
    for step in written:
        with step.located():
            steps += built(step)
    name = os.path.splitext(os.path.basename(script.only_file(spec) or ""))[0]
    return Chain(tuple(steps), name, tuple(dict.fromkeys(path for step in written for path in step.files)))
