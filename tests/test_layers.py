import re

from harness import ROOT

LAYERS = [
    "errors words",
    "limits",
    "window layout options",
    "foreign",
    "kernel",
    "compute",
    "steps",
    "image",
    "tone",
    "formats",
    "explanation search recovery families",
    "catalog",
    "grammar",
    "views",
    "export adapters",
    "api",
    "cli",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def test_imports_point_down():
    for path in (ROOT / "imgconv").rglob("*.py"):
        own = path.relative_to(ROOT / "imgconv").parts[0].removesuffix(".py")
        for module, names in re.findall(r"from imgconv(?:\.(\w+)\S*)? import (.*)", path.read_text()):
            for used in {module} if module else set(names.split(", ")) - {"__version__"}:
                assert used == own or HEIGHT[used] < HEIGHT[own], f"{path} imports {used}"
