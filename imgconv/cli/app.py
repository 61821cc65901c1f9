"""The Typer application."""

import sys
from importlib import import_module
from textwrap import indent
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from imgconv import __version__
from imgconv.cli import arguments as spelling
from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.words import canonical

# Each is a function of that name, in a module of that name in commands/, beside its EXAMPLES.
COMMANDS = ("apply", "pool", "run", "match", "learn", "explain", "live", "show", "kernels")
_EXAMPLES = """
imgconv apply sharpen photo.jpg
imgconv apply sharpen photo.jpg | imgconv pool --size 2 > out.png
imgconv apply '0 0 1; 1 0 0; 0 1 1' smiley.txt --padding valid
imgconv explain 'apply blur | pool' --input-size 224x224x3
imgconv live photo.jpg
"""


class PipeClosedError(Exception):
    """Carries a BrokenPipeError past Typer, which would turn it into a plain exit."""


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # as it is for a half-typed line that the shell wants completed
            args = spelling.options_first(args, self.get_params(ctx))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:
            raise PipeClosedError from error


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"imgconv {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", "-V", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Convolution and pooling on images, as in GIMP and in CNNs."""


def _help(examples: str, docstring: str | None) -> str:
    return f"\b\nExamples:\n{indent(examples.strip(), '  ')}\n\n{' '.join((docstring or '').split())}"


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=names == COMMANDS,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "token_normalize_func": canonical},
    )
    app.callback(help=_help(_EXAMPLES, _root.__doc__))(_root)
    for name in names:
        module = import_module(f"imgconv.cli.commands.{name}")
        function = getattr(module, name)
        summary = (function.__doc__ or "").partition("\n")[0]
        app.command(cls=_Command, help=_help(module.EXAMPLES, function.__doc__), short_help=summary)(function)
    return app


def _guess(word: str) -> str:
    from imgconv.language.grammar import VERBS

    if word.endswith(".onnx"):
        return "A network goes after run, as in: imgconv run net.onnx photo.jpg."
    if word in VERBS or word == "resize":
        step = f"{word} {VERBS[word].arguments}".strip() if word in VERBS else "fit SIZE"
        return f"Steps go after run, as in: imgconv run '{step}' photo.jpg."
    return suggest(word, COMMANDS, "A kernel goes after a command, as in: imgconv apply sharpen photo.jpg.")


def _is_of_a_step(flag: str) -> bool:
    from imgconv.language.grammar import VERBS

    return any(option.flag == flag for verb in VERBS.values() for option in verb.options)


def invoke(arguments: list[str] | None) -> int:
    """Run a command line. Given None, Typer reads the process's own, and only then expands *.jpg on Windows."""
    words = sys.argv[1:] if arguments is None else arguments
    if not words or canonical(words[0]) == "help":
        arguments = words = [*words[1:2], "--help"]
    first = canonical(words[0])
    if first not in COMMANDS and not first.startswith("-"):
        raise ImgconvError(f"there is no command {quoted(words[0])}. {_guess(first)} See `imgconv --help`.")
    needed = (first,) if first in COMMANDS else COMMANDS  # building the others would only cost time
    app = build(() if first in ("--version", "-v") else needed)
    try:
        return int(app(arguments, prog_name="imgconv", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)().rstrip(".")
        unknown = getattr(error, "option_name", "")
        if first in ("run", "explain") and _is_of_a_step(unknown):
            message = f"{unknown} belongs to a step. Put it inside the quotes, after its step"
        ending = "" if message.endswith("?") else "."
        command = f"imgconv {first}" if first in COMMANDS else "imgconv"
        raise ImgconvError(f"{message}{ending} See `{command} --help`.") from None
