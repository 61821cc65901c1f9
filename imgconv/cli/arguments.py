"""Words with one dash that are not short options: negative numbers, and long options as ImageMagick spells them."""

import re
from collections.abc import Iterable
from typing import Any

from imgconv.core.errors import ImgconvError, suggest
from imgconv.core.parsers import NEGATIVE
from imgconv.core.words import TYPOGRAPHY, canonical

# Each of these would be read as a short option with the rest as its value: -density as a folder called "ensity".
_IMAGEMAGICK = {
    *("-define", "-delay", "-density", "-deskew", "-despeckle", "-dispose", "-distort", "-dither", "-draw"),
    *("-fill", "-filter", "-flatten", "-flop", "-fuzz", "-median", "-modulate", "-morphology", "-opaque", "-orient"),
    *("-sample", "-sampling-factor", "-scale", "-sharpen", "-size", "-statistic"),
}


def options_first(words: list[str], parameters: Iterable[Any]) -> list[str]:
    """Move the arguments behind `--`, where Typer takes one like `-1 0 1` for a value and not for an option."""
    takes_value = {
        flag: not parameter.is_flag
        for parameter in parameters
        if parameter.param_type_name == "option"
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    options: list[str] = []
    arguments: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += rest
        elif word == "-" or not word.startswith("-") or NEGATIVE.match(word[:3].translate(TYPOGRAPHY)):
            arguments.append(word)
        elif _needs_next_word(word, takes_value):
            value = next(rest, None)
            if value is None:
                raise ImgconvError(f"{word} needs a value.")
            options += [word, value]
        else:
            options.append(word)
    return [*options, "--", *arguments]


def _needs_next_word(word: str, takes_value: dict[str, bool]) -> bool:
    name = canonical(word.partition("=")[0])
    if name not in takes_value:
        from imgconv.language.options import ELSEWHERE

        if hint := ELSEWHERE.get(f"--{name.lstrip('-')}"):
            raise ImgconvError(f"there is no option {name}. {hint}")
    if word.startswith("--"):
        return takes_value.get(canonical(word), False)
    if len(name) > 2 and f"-{name}" in takes_value:
        raise ImgconvError(f"{name} needs two dashes. Write -{name}.")
    if name in _IMAGEMAGICK:
        raise _unknown(name, takes_value)
    # Short options may be joined, as in -qo. The first that takes a value has the rest of the word for it.
    for place, letter in enumerate(word.lower()[1:], 2):
        if f"-{letter}" not in takes_value and re.fullmatch("-[a-z-]{3,}", name):
            raise _unknown(name, takes_value)
        if takes_value.get(f"-{letter}"):
            return place == len(word)
    return False


def _unknown(name: str, known: Iterable[str]) -> ImgconvError:
    hint = suggest(f"-{name}", known, "Add --help for a list.")
    return ImgconvError(f"there is no option {name}, and long options have two dashes. {hint}")
