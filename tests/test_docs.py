"""The README and the manual: their commands work, and print what they say."""

import doctest
import re
import shlex
import shutil

import pytest
import typer
from harness import COMMAND, ROOT, SAMPLES, by_pillow, shell_on_terminal

from imgconv.cli import app
from imgconv.language import catalog, families, grammar

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page):
    return re.findall(r"(?ms)^```(sh|console|pycon)\n(.*?)^```", page.read_text())


def typed(line):
    """Return what a line prints at a terminal without colour."""
    program = f'set -o pipefail; imgconv() {{ {shlex.join(COMMAND)} "$@"; }}; {line}'
    return "".join(f"{each.rstrip()}\n" for each in shell_on_terminal(program).splitlines())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_commands_work_and_print_what_the_page_says(page, here, photo):
    shutil.copytree(SAMPLES, "samples")
    names = {}
    for kind, block in blocks(page):
        if kind == "sh":
            for line in block.splitlines():
                typed(line)
        elif kind == "console":
            for line, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
                assert typed(line) == expected, line
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            names = test.globs
    if page.name == "README.md":
        assert by_pillow("photo-sharpen.jpg").shape == (400, 600, 3)
        assert by_pillow("out.png").shape == (200, 300, 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        assert not heading or f"# {heading.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()


def test_every_option_step_and_kernel_is_in_the_manual():
    for command in typer.main.get_command(app.build()).commands.values():
        for option in command.params:
            if option.param_type_name == "option":
                assert option.opts[0] in MANUAL or f"`{option.opts[-1]}" in MANUAL, option.opts
    for name in (*grammar.VERBS, *families.FAMILIES, *(name.removesuffix("-y") for name in catalog.built_in())):
        assert f"`{name}" in MANUAL, name
