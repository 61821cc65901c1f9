"""Steps as the page's forms hold them, and back to words.

A form is `{"verb", "arguments", "options", "cells"}`. Options go by their flags: `true`, or a list of values. `cells`
is a kernel that was typed into the grid, and then takes the place of the arguments.
"""

import os
from typing import Any

from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank, Kernel
from imgconv.core.parsers import Choice
from imgconv.core.words import canonical
from imgconv.formats import kernel_files
from imgconv.language import catalog, families, grammar, ranks
from imgconv.language.folder import Folder
from imgconv.language.options import Option
from imgconv.language.script import Written
from imgconv.live.cells import as_cells, numbers_in

GRID_SIDE = 11  # of a kernel that the grid shows
# The options that have a field. Any other can be typed in the steps' text.
_AT_HAND = (
    "size",
    "mode",
    "divisor",
    "offset",
    "channels",
    "border",
    "stride",
    "padding",
    "pool",
    "normalize",
    "relu",
    "crop",
    "until",
)
_EXAMPLES = {
    "apply": "blur",
    "fit": "400",
    "ink": "28",
    "scale": "2",
    "standardize": "imagenet",
}  # what a new step starts with

Form = dict[str, Any]


def words_of(form: Form) -> list[str]:
    words = [form["verb"], *([_typed_kernel(form["cells"])] if form.get("cells") else form["arguments"])]
    for flag, values in form["options"].items():
        words += [flag] if values is True else [word for value in values for word in (flag, value)]
    if not all(isinstance(word, str) for word in words):
        raise TypeError("a word is no text")
    return words


def _typed_kernel(cells: list[list[str]]) -> str:
    rows = numbers_in(cells)
    return kernel_files.size_if_needed(len(rows), len(rows[0])) + "; ".join(map(" ".join, rows))


def form_of(words: list[str]) -> Form:
    arguments, given = grammar.sorted_words(words)
    options: dict[str, Any] = {}
    for option, value in given:
        if isinstance(value, str):
            options[option.flag] = [*options.get(option.flag, ()), value] if option.repeats else [value]
        else:
            options.pop(option.opposite if value else option.flag, None)
            options[option.flag if value else option.opposite] = True
    return {"verb": canonical(words[0]), "arguments": arguments, "options": options}


def grid_of(step: Written) -> dict[str, Any] | None:
    """Return the cells of a step's kernel, and the options that it brings; None if no grid can show it."""
    form = form_of(step.words)
    arguments = form["arguments"]
    if form["verb"] != "apply" or ranks.is_rank(arguments[0]):
        return None
    layout = form["options"].get("--layout", ["oihw"])[0].lower()
    return _grid(catalog.find(arguments[0], layout, step.folder))


def pasted_kernel(text: str) -> dict[str, Any]:
    """Read text that was pasted into the grid, in any form that a kernel file or the command line takes."""
    grid = _grid(kernel_files.from_text(text, inline="\n" not in text.strip()))
    if grid is None:
        raise ImgconvError(
            f"the grid takes one kernel of up to {GRID_SIDE}x{GRID_SIDE}. Paste this into the field above."
        )
    return grid


def _grid(bank: Bank) -> dict[str, Any] | None:
    kernel, *others = bank.kernels
    if others or kernel.weights.ndim > 2 or max(kernel.weights.shape) > GRID_SIDE:
        return None
    return {"cells": as_cells(kernel.weights), "own": _brought(kernel)}


def _brought(kernel: Kernel) -> dict[str, Any]:
    settings = kernel_files.own_settings(kernel)
    return {f"--{name}": value is True or [kernel_files.spelled_setting(value)] for name, value in settings}


def from_here(step: Written) -> list[str]:
    """Return a step's words with the paths of a step file made to start at the working folder."""

    def moved(word: str, folder: Folder) -> str:
        if folder.holds(folder.split(word)[0]) and canonical(word) not in catalog.built_in():
            return os.path.join(folder.path, word) if not word.startswith("~") else word
        return ",".join(moved(part, folder) for part in word.split(",")) if "," in word else word

    form = form_of(step.words)
    if not step.folder.path:
        return step.words
    if form["verb"] in ("apply", "dense", "model"):
        form["arguments"] = [moved(word, step.folder) for word in form["arguments"]]
    for flag in form["options"].keys() & {"--mask", "--labels"}:
        form["options"][flag] = [moved(word, step.folder) for word in form["options"][flag]]
    return words_of(form)


def _field(option: Option) -> dict[str, Any]:
    choice = option.parser if isinstance(option.parser, Choice) else None
    return {
        "flag": option.flag,
        "help": option.help,
        "takesValue": option.takes_value,
        "words": choice.words if choice else (),
        "onlyWords": bool(choice and not choice.otherwise),
    }


def catalogue() -> dict[str, Any]:
    """List what the forms offer: each step with its fields, and the kernels."""
    verbs = {
        name: {
            "arguments": verb.arguments,
            "example": _EXAMPLES.get(name, ""),
            "fields": [_field(each) for wanted in _AT_HAND for each in verb.options if each.name == wanted],
        }
        for name, verb in grammar.VERBS.items()
    }
    kernels = {
        "Named": sorted(catalog.built_in()),
        "Families": [family.example for family in families.FAMILIES.values()],
        "Rank filters": [f"{name}:3" for name in ranks.RANKS],
    }
    return {"verbs": verbs, "kernels": kernels, "gridSide": GRID_SIDE}
