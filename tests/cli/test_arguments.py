"""Words with one dash, and the agreement of commands, steps and the API on their options."""

import inspect
import os
from pathlib import Path

import pytest
import typer

import imgconv
from imgconv.cli import app
from imgconv.export.choice import Saving
from imgconv.formats.reading import Reading
from imgconv.language import options
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.pool import Pool


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("-depth 8", "Write --depth."),
        ("-strip", "Write --strip."),
        ("-Quality=90", "Write --quality."),
        ("-density 300", "no option -density"),
        ("-resize 50%", "no option -resize"),
        ("-qualty 90", "Did you mean --quality"),
        ("--stride", "--stride needs a value"),
    ],
)
def test_a_long_option_with_one_dash_is_named(cli, photo, words, advice):
    assert advice in cli("apply", "blur", photo, *words.split(), status=2).errors
    assert os.listdir() == [photo]


def test_short_options_join_and_values_may_look_like_options(cli):
    Path("-strip").write_text("1 2 3 6\n")
    assert cli("pool", "-mmean", "-s2", "-qo", "-", "--", "-strip").text == "1.5 4.5\n"
    cli("apply", "-1 1", "-qdout", "-fcsv", "--offset", "-1", "./-strip")
    cli("pool", "./-strip", "-o", "-depth")
    assert (Path("out/-strip.csv").read_text(), Path("-depth").read_text()) == ("0,0,2,-1\n", "2 6\n")


def test_a_kernel_in_place_of_a_command(cli):
    assert "imgconv apply sharpen" in cli("sharpen", "photo.jpg", status=2).errors
    assert "Did you mean apply?" in cli("aply", status=2).errors


@pytest.mark.parametrize(
    ("group", "settings", "command", "function"),
    [
        (options.APPLY, ApplySettings, "apply", imgconv.apply),
        (options.POOL, Pool, "pool", imgconv.pool),
        *((options.READING, Reading, name, getattr(imgconv, name)) for name in ("apply", "pool", "run")),
        *((options.SAVE, Saving, name, imgconv.save) for name in ("apply", "pool", "run")),
        (options.SELECT, imgconv.apply, "apply", imgconv.apply),
        (options.SELECT, imgconv.pool, "pool", imgconv.pool),
        (options.MATCH, imgconv.match, "match", imgconv.match),
        (options.LEARN, imgconv.learn, "learn", imgconv.learn),
    ],
)
def test_every_option_is_everywhere_with_one_default(group, settings, command, function):
    flags = {each.name: each for each in typer.main.get_command(app.build()).commands[command].params}
    for name, option in group.items():
        defaults = [inspect.signature(each).parameters[name].default for each in (settings, function)]
        parsed = {value if value is None else option.parse(value) for value in (*defaults, flags[name].default)}
        assert len(parsed) == 1, name
        assert flags[name].opts[0] == option.flag
        assert f"\n        {name}: " in function.__doc__ or f"\n    {name}: " in function.__doc__
