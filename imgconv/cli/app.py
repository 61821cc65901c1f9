"""The commands, handed to Typer."""

import inspect
import os
from importlib import import_module
from typing import Any

import typer

from imgconv import __version__
from imgconv.cli.command import Argument, Command
from imgconv.core.errors import ImgconvError
from imgconv.core.parsers import NEGATIVE
from imgconv.core.words import TYPOGRAPHY, canonical
from imgconv.language.options import Option

COMMANDS = ("apply", "pool", "run", "match", "learn", "explain", "show", "kernels")
_SUMMARY = "Convolution and pooling on images, as in GIMP and in CNNs."
_EXAMPLES = """
imgconv apply sharpen photo.jpg
imgconv apply sharpen photo.jpg | imgconv pool --size 2 > out.png
imgconv apply '0 0 1; 1 0 0; 0 1 1' smiley.txt --padding valid
imgconv explain 'apply blur | pool' --input-size 224x224x3
"""
_VALUE = "\0"  # put before a negative number, to hide it from Typer; no real argument can hold it


def _help(summary: str, examples: str) -> str:
    lines = "\n".join(f"  {line}" for line in examples.strip().splitlines())
    return f"\b\nExamples:\n{lines}\n\n{summary}"


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _argument(argument: Argument) -> inspect.Parameter:
    def complete(incomplete: str) -> list[str]:
        return argument.complete(incomplete) if argument.complete else []

    metavar = {"1": "{}", "?": "[{}]", "*": "[{}...]"}[argument.number].format(
        argument.name.upper().replace("IMAGES", "IMAGE")
    )
    default = ... if argument.number == "1" else None
    completion = complete if argument.complete else None
    info = typer.Argument(default, help=argument.help, metavar=metavar, show_default=False, autocompletion=completion)
    return _parameter(argument.name, list[str] if argument.number == "*" else str, info)


def _option(option: Option, heading: str) -> inspect.Parameter:
    def complete(incomplete: str) -> list[str]:
        return [choice for choice in option.choices if choice.startswith(incomplete)]

    info = typer.Option(
        None if option.takes_value else False,
        *filter(None, (option.flag, option.short)),
        help=option.help,
        metavar=option.metavar or ("NAME" if option.choices else None),
        show_default=False,
        rich_help_panel=heading,
        autocompletion=complete if option.choices and "_IMGCONV_COMPLETE" in os.environ else None,
    )
    return _parameter(option.name, str if option.takes_value else bool, info)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.removeprefix(_VALUE) if isinstance(value, str) else value


def _register(app: typer.Typer, name: str, failures: list[BaseException]) -> None:
    command: Command = import_module(f"imgconv.cli.commands.{name}").COMMAND

    def callback(**given: Any) -> int:
        try:
            return command.run({key: _plain(value) for key, value in given.items() if value not in (None, False)})
        except BrokenPipeError as error:  # Typer would turn it into a plain exit
            failures.append(error)
            return 1

    parameters = [_argument(each) for each in command.arguments]
    parameters += [_option(option, heading) for heading, group in command.options.items() for option in group]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    short = command.summary.partition(".")[0] + "."
    app.command(name, help=_help(command.summary, command.examples), short_help=short)(callback)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"imgconv {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def invoke(arguments: list[str]) -> int:
    named = canonical(arguments[0]) if arguments else ""
    app = typer.Typer(
        add_completion=named not in COMMANDS,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "token_normalize_func": canonical},
    )
    app.callback(help=_help(_SUMMARY, _EXAMPLES))(_root)
    failures: list[BaseException] = []
    for name in [named] if named in COMMANDS else COMMANDS:  # building the others would only cost time
        _register(app, name, failures)
    marked = [_VALUE + each if NEGATIVE.match(each[:3].translate(TYPOGRAPHY)) else each for each in arguments]
    try:
        status = app(marked or ["--help"], prog_name="imgconv", standalone_mode=False)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)().replace(_VALUE, "").rstrip(".")
        if message.startswith("No such command") and "Did you mean" not in message:
            message += ". A kernel goes after a command, as in: imgconv apply sharpen photo.jpg"
        ending = "" if message.endswith("?") else "."
        raise ImgconvError(
            f"{message}{ending} See `imgconv {named + ' ' if named in COMMANDS else ''}--help`."
        ) from None
    if failures:
        raise failures[0]
    return int(status or 0)
