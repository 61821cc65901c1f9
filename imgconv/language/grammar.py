"""From words and options to steps. Commands, chains, step files and the Python API all come through here."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from imgconv.core import parsers
from imgconv.core.errors import ImgconvError, located, quoted, suggest
from imgconv.core.kernel import Bank, Kernel
from imgconv.core.limits import MAX_STEPS
from imgconv.core.words import canonical
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.language import catalog, families, options
from imgconv.language.options import Option, validate
from imgconv.steps.channels import Gray
from imgconv.steps.convolve import Convolve
from imgconv.steps.network import Dense, Softmax
from imgconv.steps.pointwise import Abs, Relu, Scale, Squash
from imgconv.steps.pool import Pool
from imgconv.steps.step import Step


class Chain(NamedTuple):
    steps: tuple[Step, ...]
    name: str = ""  # for derived file names
    file: str | None = None

    @property
    def files(self) -> list[str]:
        """Every file that was read for it."""
        return [path for path in (self.file, *(path for step in self.steps for path in step.files)) if path]


def to_bank(kernel: Any, layout: str = "oihw", folder: str = "") -> Bank:
    if isinstance(kernel, str | os.PathLike):
        return catalog.find(os.fsdecode(kernel), layout, folder)
    if isinstance(kernel, Kernel):
        return Bank((kernel,), kernel.name)
    if isinstance(kernel, list | tuple) and kernel and all(isinstance(each, Kernel | str) for each in kernel):
        return catalog.together([to_bank(each, layout, folder) for each in kernel])
    return Bank.of(kernel, layout=layout)


def convolution(kernel: Any, given: Mapping[str, Any], folder: str = "") -> Chain:
    """Build `apply`, with the steps that its `relu` and `pool` options stand for."""
    settings = validate(options.CONVOLVE, given)
    bank = to_bank(kernel, settings.pop("layout", "oihw"), folder)
    return _convolution(bank, **settings)


@lru_cache(maxsize=8)  # calls on small arrays would spend longer here than on the sums
def _convolution(bank: Bank, **settings: Any) -> Chain:
    relu, pool = settings.pop("relu", False), settings.pop("pool", None)
    if settings.pop("no_linear", False):
        settings["linear"] = False
    brought = {tuple(item for item in each.settings if item[0] not in settings) for each in bank.kernels}
    if len(brought) > 1:
        raise ImgconvError(
            "these kernels bring unlike borders, channels, anchors or light. Apply them one at a time, or set one "
            "--border, --channels, --anchor or --linear for all."
        )
    own = dict(brought.pop())
    steps: list[Step] = [Convolve(bank, linear_on_pictures=own.pop("linear", False), **own, **settings)]
    steps += [Relu()] * relu + ([Pool(pool)] if pool else [])
    return Chain(tuple(steps), bank.name)


def pooling(given: Mapping[str, Any]) -> Chain:
    return Chain((Pool(**validate(options.POOL, given)),), "pool")


def _dense(spec: str, folder: str) -> Step:
    from imgconv.formats.arrays import tensors

    path, part = catalog.split_part(spec, folder)
    source = Source.from_path(path)
    with located(path):
        if not tensors.holds_tensors(source):
            raise ImgconvError("dense reads weights from .npy, .npz or .safetensors files.")
        name, weights, bias = tensors.read(source, part, (2,))
        return Dense(weights, bias, name or os.path.basename(path), path)


class _Verb(NamedTuple):
    build: Callable[[list[str], dict[str, Any], str], Sequence[Step]]
    arguments: str = ""
    options: tuple[Option, ...] = ()


def _gray_first(given: dict[str, Any]) -> list[Step]:
    return [Gray()] * given.pop("gray", False)


VERBS = {
    "apply": _Verb(
        lambda words, given, folder: [*_gray_first(given), *convolution(words[0], given, folder).steps],
        "KERNEL",
        (*options.CONVOLVE, options.GRAY),
    ),
    "pool": _Verb(lambda _, given, __: [*_gray_first(given), *pooling(given).steps], "", (*options.POOL, options.GRAY)),
    "relu": _Verb(lambda *_: [Relu()]),
    "abs": _Verb(lambda *_: [Abs()]),
    "tanh": _Verb(lambda *_: [Squash("tanh")]),
    "sigmoid": _Verb(lambda *_: [Squash("sigmoid")]),
    "gray": _Verb(lambda *_: [Gray()]),
    "scale": _Verb(lambda words, *_: [Scale(*map(parsers.parse_finite, words))], "FACTOR [OFFSET]"),
    "dense": _Verb(lambda words, _, folder: [_dense(words[0], folder)], "FILE#TENSOR"),
    "softmax": _Verb(lambda *_: [Softmax()]),
}


def _step(words: list[str], folder: str) -> Sequence[Step]:
    name, rest = canonical(words[0]), iter(words[1:])
    if name not in VERBS:
        if name.partition(":")[0] in (*catalog.built_in(), *families.FAMILIES):
            raise ImgconvError(f"{quoted(words[0])} is a kernel, not a step. Write: apply {words[0]}")
        raise ImgconvError(
            f"there is no step {quoted(words[0])}. {suggest(name, VERBS, 'Use ' + ', '.join(VERBS) + '.')}"
        )
    verb, arguments, given = VERBS[name], [], {}
    flags = {flag: option for option in verb.options for flag in (option.flag, option.short) if flag}
    for word in rest:
        if not word.startswith("-") or parsers.NEGATIVE.match(word):
            arguments.append(word)
            continue
        flag, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        option = flags.get(canonical(flag))
        if option is None:
            hint = suggest(canonical(flag), flags, "Options of input and output go outside the steps.")
            raise ImgconvError(f"{name} has no option {quoted(flag)}. {hint}")
        if value and not option.takes_value:
            raise ImgconvError(f"{option.flag} takes no value.")
        given[option.name] = (value or next(rest, None)) if option.takes_value else True
        if given[option.name] is None:
            raise ImgconvError(f"{option.flag} needs a value.")
    wanted = verb.arguments.split()
    if not sum("[" not in each for each in wanted) <= len(arguments) <= len(wanted):
        hint = " Put a kernel's numbers in quotes." if name == "apply" and arguments else ""
        raise ImgconvError(
            f"{name} takes {verb.arguments or 'no argument'}, but has {quoted(' '.join(arguments))}.{hint}"
        )
    return verb.build(arguments, given, folder)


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
