"""A chain with its input, and each way to look at it. The command `explain` and the Python function both use this."""

from collections.abc import Iterable
from functools import cached_property

from imgconv.analysis import explanation, probing
from imgconv.analysis.probing import Probe
from imgconv.analysis.working import CellTrace
from imgconv.core.errors import ImgconvError
from imgconv.image import Image
from imgconv.steps.step import Step

PICTURES = ("gif", "png", "apng", "webp")


class Exhibit:
    """Shows the first frame of an image. `at` and `channel` pick an output cell to follow."""

    def __init__(
        self,
        name: str,
        image: Image,
        steps: tuple[Step, ...],
        at: tuple[int, int] | None = None,
        channel: int | None = None,
    ) -> None:
        self.name, self.frame, self.profile = name, image.frames[0], image.metadata.icc
        self.steps = self.frame.then(*steps).steps[len(self.frame.steps) :]  # as this frame takes them
        self.layers, self.at, self.channel = explanation.layers(self.frame.layout, self.steps), at, channel
        explanation.check_cell(self.layers, at, channel)

    @cached_property
    def computed(self) -> list[Probe]:
        return probing.probes(self.frame, self.steps, compute=True)

    @cached_property
    def traces(self) -> list[tuple[Probe, CellTrace]]:
        """The working of the chosen cell, from the last step back. Only what that needs is computed."""
        assert self.at
        return probing.trace(probing.probes(self.frame, self.steps), *self.at, self.channel)

    def page(self) -> Iterable[bytes]:
        from imgconv.views.explorer import page

        if explanation.has_network(self.layers):
            from imgconv.views.explorer.network import NetworkView

            cell = self.at and (*self.at, self.traces[0][1].channel)
            return page.network_page(NetworkView(self.name, self.frame, self.layers), cell)
        page.check_size(self.layers)
        pinned = self.at and (*self.at, self.computed[-1].trace_cell(*self.at, self.channel).channel)
        return page.page(self.name, self.computed, self.profile, pinned)

    def svg(self) -> bytes:
        """Draw the chosen cell's working; without one, the whole chain."""
        from imgconv.views import arithmetic
        from imgconv.views.figures import chain, film, svg

        if self.at:
            return svg.document(film.still(arithmetic.stills(self.traces, len(self.layers))))
        chain.check_size(self.layers)
        return svg.document(chain.figure(self.computed, self.profile))

    def picture(self) -> Image:
        """Draw the chosen cell's working; without one, an animation of the sliding window."""
        from imgconv.views import arithmetic, walk
        from imgconv.views.figures import film, raster

        if self.at:
            return Image([raster.frame(film.still(arithmetic.stills(self.traces, len(self.layers))))])
        walk.check_size(self.layers)
        return film.film(walk.scenes(self.computed))

    def document(self, suffix: str) -> Iterable[bytes]:
        """Return the pieces of a file that is no picture."""
        if suffix in ("html", "htm"):
            return self.page()
        if suffix == "svg":
            return [self.svg()]
        raise ImgconvError("explain writes a page (.html), a figure (.svg) or an animation (.gif, .png, .webp).")
