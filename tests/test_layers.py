"""The floors of docs/architecture.md, and the rules that keep the code on them."""

import ast
import re

from harness import ROOT

PACKAGE = ROOT / "imgconv"
FLOORS = [
    "core",
    "compute",
    "models",
    "steps",
    "image",
    "formats",
    "language",
    "analysis",
    "views",
    "export",
    "adapters",
    "api",
    "live",
    "cli",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(FLOORS) for name in names.split()}
MODULES = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def floor_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(tree):
    """Yield the dotted name of everything that a module imports from imgconv."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("imgconv"):
            yield from (f"{node.module}.{each.name}" for each in node.names if each.name != "__version__")
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("imgconv."))


def test_imports_point_down():
    for path, tree in MODULES.items():
        for name in imports(tree):
            used, own = name.split(".")[1], floor_of(path)
            assert used == own or HEIGHT[used] < HEIGHT[own], f"{path} imports {name}"


def test_only_the_public_surface_is_at_the_top():
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "api", "image"}


def test_only_steps_know_which_step_they_are():
    classes = [node for path, tree in MODULES.items() if floor_of(path) == "steps" for node in ast.walk(tree)]
    names = {node.name for node in classes if isinstance(node, ast.ClassDef) and "Step" in map(ast.unparse, node.bases)}
    assert {"Convolve", "Pool"} < names
    for path in MODULES:
        for tested in re.findall(r"isinstance\([^,]+, ([\w |]+)\)", path.read_text()):
            assert not names & set(tested.split(" | ")), path


def test_the_manual_lists_the_floors_in_their_order():
    page = (ROOT / "docs/architecture.md").read_text()
    assert re.findall(r"(?m)^\| `([a-z]+)(?:/|\.py)` \|", page) == FLOORS[-2::-1]
    for path in re.findall(r"`((?:\w+/)+\w+\.py)`", page):
        assert any((top / path).exists() for top in (ROOT, PACKAGE, PACKAGE / "cli")), path
