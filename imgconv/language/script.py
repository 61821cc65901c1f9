"""Steps as words: text split into them, step files included, and words put back into text."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from imgconv.core.errors import ImgconvError, located
from imgconv.core.limits import MAX_STEPS
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.language.folder import HERE, Folder

_MAX_DEPTH = 32  # of step files within each other
_TYPOGRAPHY = str.maketrans("“”‘’−–", "\"\"''--")


class Written(NamedTuple):
    """One step, and where it stands."""

    words: list[str]
    folder: Folder  # where its paths start
    places: tuple[str, ...]  # for errors, from the outside in
    files: tuple[str, ...]  # the step files, or a model's settings, that lead to it

    @contextmanager
    def located(self) -> Iterator[None]:
        with ExitStack() as stack:
            for place in self.places:
                stack.enter_context(located(place))
            yield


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


def spelled(words: Sequence[str]) -> str:
    """Write a step so that it splits into these words again.

    >>> spelled(["apply", "1 2; 3 4", "--flip"])
    'apply "1 2; 3 4" --flip'
    """
    return " ".join(
        word if re.fullmatch(r"""[^\s|"'#][^\s|"']*""", word) else '"' + word.replace('"', '"\'"\'"') + '"'
        for word in words
    )


def _in_text(text: str, folder: Folder, outer: Written) -> Iterator[Written]:
    """Yield the steps of a text, with those of each `@FILE` in its place. `outer` is what included it."""
    count = 0
    for number, line in enumerate(text.translate(_TYPOGRAPHY).splitlines(), 1):
        with outer.located(), located(f"line {number}" if outer.files else ""):
            steps = _split(line)
        for words in steps:
            count += 1
            step = Written(
                words, folder, (*outer.places, f"line {number}" if outer.files else f"step {count}"), outer.files
            )
            yield from _spelled_out(step)
    if not count:
        with outer.located():
            raise ImgconvError("there are no steps. Write some, such as 'apply blur | pool'.")


def _spelled_out(step: Written) -> Iterable[Written]:
    first, *others = step.words
    if not _is_model(first):
        return _in_file(step) if first.startswith("@") else [step]
    from imgconv.language import preparation

    with step.located():
        steps, files = preparation.steps_for([first.removeprefix("@"), *others], step.folder)
    return [step._replace(words=words, files=(*step.files, *files)) for words in steps]


def _is_model(word: str) -> bool:
    return word.lower().endswith(".onnx")


def only_model(spec: str, folder: Folder = HERE) -> list[str] | None:
    """Return the words if the steps are one `FILE.onnx` with its options. Alone, its name needs no quotes."""
    name = spec.removeprefix("@")
    if _is_model(name) and folder.holds(folder.joined(name)):
        return [name]
    with suppress(ImgconvError):  # it is reported when the steps are read
        steps = _split(name) if ".onnx" in name.lower() and "\n" not in name else []
        if len(steps) == 1 and _is_model(steps[0][0]):
            return steps[0]
    return None


def _in_file(step: Written) -> Iterator[Written]:
    with step.located():
        if len(step.words) > 1 or step.words[0] == "@":
            raise ImgconvError("@FILE stands alone between the bars. Put a name with spaces in quotes.")
        path = step.folder.opened(step.folder.joined(step.words[0][1:]))
        source = Source.from_path(path)
        if any(os.path.samefile(path, outer) for outer in step.files if os.path.isfile(outer)):
            raise ImgconvError(f"{path} includes itself, so its steps would never end. Remove this line.")
        if len(step.files) == _MAX_DEPTH:
            raise ImgconvError(f"step files lie within each other past the limit of {_MAX_DEPTH}.")
        with located(path):
            text = reader.decoded(source)
    yield from _in_text(
        text, step.folder.beside(path), step._replace(places=(*step.places, path), files=(*step.files, path))
    )


def only_file(spec: str, folder: Folder = HERE) -> str | None:
    """Return the path if the steps are one `@FILE`. That needs no quotes, whatever its name holds."""
    is_one = spec.startswith("@") and (folder.holds(folder.joined(spec[1:])) or not re.search(r"""[|\n"']""", spec))
    return spec[1:] if is_one else None


def steps_in(spec: str, folder: Folder = HERE, most: int = MAX_STEPS) -> list[Written]:
    """Split steps that are joined by `|` or stand on lines of their own."""
    if spec.endswith(".steps") and not spec.startswith("@") and folder.holds(spec):
        raise ImgconvError(f"to read steps from a file, put @ before its name: @{spec}")
    outer, found = Written([spec], folder, (), ()), []
    if model := only_model(spec, folder):
        return list(_spelled_out(outer._replace(words=model)))
    for step in _in_file(outer) if only_file(spec, folder) else _in_text(spec, folder, outer):
        found.append(step)
        if len(found) > most:
            raise ImgconvError(f"the steps are past the limit of {most}.", *step.files[:1])
    return found
