"""What `imgconv.explain` returns, and how our types show in a notebook."""

import os
from importlib import import_module
from typing import Any

from imgconv.analysis import explanation
from imgconv.core.kernel import Kernel
from imgconv.core.promise import public
from imgconv.export import atomic
from imgconv.export.choice import Saving
from imgconv.export.fitting import Export
from imgconv.formats import registry
from imgconv.image import Image
from imgconv.views.exhibit import PICTURES, Exhibit


class Explanation:
    """A chain with its input. It prints as the table of sizes, and a notebook shows the explorer.

    `steps` has a dict for each step, with the keys of `imgconv explain --json`.
    """

    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit = exhibit
        self.steps: list[dict[str, Any]] = list(map(explanation.record, explanation.rows(exhibit.layers)))

    @property
    def sizes(self) -> list[tuple[int, int, int]]:
        """The `(width, height, channels)` after each step."""
        return [(step["width"], step["height"], step["channels"]) for step in self.steps]

    @public
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what `imgconv explain -o` writes: .html, .svg, .gif, .png or .webp."""
        name = os.fsdecode(path)
        suffix = registry.suffix_of(name)
        with atomic.replacing(atomic.Destination.of(name)) as out:
            if suffix in PICTURES:
                Export(self._exhibit.picture(), registry.writable(suffix), Saving(lossless=True)).write(out)
            else:
                out.writelines(self._exhibit.document(suffix))

    def __repr__(self) -> str:
        from imgconv.views.terminal import report

        return "\n".join(line.plain for line in report.sizes(self._exhibit.layers, 120))

    @public
    def _repr_html_(self) -> str:
        from imgconv.views import notebook

        return notebook.explorer_html(self._exhibit, repr(self))


def teach_display() -> None:
    """Give `Image` and `Kernel` the methods that notebooks look for. Both lie below the views, which load on demand."""

    def method(name: str) -> Any:
        return public(lambda self: getattr(import_module("imgconv.views.notebook"), name)(self))

    for kind, prefix in ((Image, "image"), (Kernel, "kernel")):
        for format in ("html", "png"):
            setattr(kind, f"_repr_{format}_", method(f"{prefix}_{format}"))
