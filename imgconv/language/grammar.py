"""The grammar of chains: from the words of `run`, of `explain` and of step files to steps."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from imgconv.core import parsers
from imgconv.core.errors import ImgconvError, located, quoted, suggest
from imgconv.core.words import canonical
from imgconv.formats import registry
from imgconv.formats.source import Source
from imgconv.language import catalog, options, script
from imgconv.language.chain import Chain, convolution, pooling
from imgconv.language.folder import Folder
from imgconv.language.options import Option
from imgconv.language.script import Written
from imgconv.steps.channels import Gray
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.labels import Labels
from imgconv.steps.network import Dense, Softmax
from imgconv.steps.pointwise import Abs, Relu, Scale, Squash
from imgconv.steps.pool import Pool
from imgconv.steps.step import Step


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


def _labels(call: _Call) -> Labels | None:
    if "labels" not in call.settings:
        return None
    from imgconv.formats.text import label_files

    return label_files.read(call.folder.opened(call.folder.joined(call.settings["labels"])))


def _dense(call: _Call) -> Sequence[Step]:
    from imgconv.formats.arrays import tensors

    path, part = call.folder.split(call.words[0])
    source = Source.from_path(call.folder.opened(path))
    with located(path):
        if not tensors.holds_tensors(source):
            raise ImgconvError("dense reads weights from .npy, .npz, .safetensors or .onnx files.")
        layer = tensors.read(source, part, (2,))
        return [Dense(layer.weights, layer.bias, layer.name or os.path.basename(path), path, _labels(call))]


def _model(call: _Call) -> Sequence[Step]:
    path = call.folder.opened(call.folder.joined(call.words[0]))
    if re.search(r"(?i)\.(safetensors|npz|npy|pth?|bin|ckpt|h5|keras)(#.*)?$", path):
        raise ImgconvError("model needs the network's graph, and not only its weights. Export it as .onnx.", path)
    file, part = call.folder.split(call.words[0])
    if part is not None and call.folder.holds(file):
        raise ImgconvError(f"to stop at a layer, write: model FILE --until {part[:80]}")
    from imgconv.models.network import opened
    from imgconv.steps.model import Model

    return [Model(opened(path), call.settings.get("until"), _labels(call))]


def _standardize(call: _Call) -> Sequence[Step]:
    from imgconv.steps.standardize import IMAGENET, Standardize

    if [canonical(word) for word in call.words] == ["imagenet"]:
        return [Standardize(*IMAGENET)]
    if len(call.words) < 2:
        raise ImgconvError(f"standardize takes MEANS DEVIATIONS or imagenet, but has {quoted(call.words[0])}.")
    means, deviations = (tuple(map(parsers.parse_finite, word.strip("[]()").split(","))) for word in call.words)
    return [Standardize(means, deviations)]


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
    "standardize": _Verb(_standardize, "MEANS [DEVIATIONS]"),
    "dense": _Verb(_dense, "FILE#TENSOR", (options.LABELS,)),
    "model": _Verb(_model, "FILE", (options.UNTIL, options.LABELS)),
    "softmax": _Verb(lambda call: [Softmax(_labels(call))], "", (options.LABELS,)),
}


_TOO_MANY_WORDS = {
    "apply": " Put a kernel's numbers in quotes.",
    "standardize": " Join the numbers of each list by commas, with no spaces.",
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
    if registry.suffix_of(word) in registry.BY_SUFFIX and "." in word:
        raise ImgconvError(f"there is no step {quoted(word)}. The steps come before the image.")
    if name in ("normalize", "normalise"):
        raise ImgconvError(f"there is no step {quoted(word)}. Did you mean standardize MEANS DEVIATIONS?")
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
        hint = _TOO_MANY_WORDS.get(name, "") if arguments else ""
        raise ImgconvError(
            f"{name} takes {verb.arguments or 'no argument'}, but has {quoted(' '.join(arguments))}.{hint}"
        )
    first = [Gray()] if settings.pop("gray", False) else []
    return (*first, *verb.build(_Call(arguments, settings, step.folder)))


def with_labels(written: Sequence[Written], path: str) -> list[Written]:
    """Give a file of labels to the steps that make scores, in place of any that they name."""
    steps = list(written)
    scoring = [place for place, step in enumerate(steps) if options.LABELS in _verb(step.words[0]).options]
    if not scoring:
        raise ImgconvError("<--labels> names scores, and these steps give none. End them in model, dense or softmax.")
    for place in scoring:
        words = steps[place].words
        pairs = zip(["", *words], words)
        kept = [word for before, word in pairs if canonical(before) != "--labels" and not word.startswith("--labels")]
        own = os.path.abspath(path) if steps[place].folder.path else path
        steps[place] = steps[place]._replace(words=[*kept, "--labels", own] if place == scoring[-1] else kept)
    return steps


def parse(spec: str, labels: str | None = None) -> Chain:
    """Read steps joined by `|`. `@FILE` stands for the steps on that file's lines, and `FILE.onnx` for a network's.

    >>> [step.title for step in parse("apply '-1 0 1' | relu | pool --size 3").steps]
    ['apply 3x1', 'relu', 'max pool 3x3']
    """
    written = script.steps_in(spec)
    if labels is not None:
        written = with_labels(written, labels)
    steps: list[Step] = []
    for step in written:
        with step.located():
            steps += built(step)
    model = script.only_model(spec)
    name = os.path.splitext(os.path.basename(model[0] if model else script.only_file(spec) or ""))[0]
    sources = tuple(dict.fromkeys(path for step in written for path in step.files))
    return Chain(tuple(steps), name, sources, is_classifier=bool(model))
