"""Images, kernels and the explorer in a notebook. A function that returns None leaves the showing to another."""

import html

from imgconv.analysis import explanation
from imgconv.core.kernel import Bank, Kernel
from imgconv.image import Image
from imgconv.views import grid, markup, painting
from imgconv.views.colour import tiles_of
from imgconv.views.exhibit import Exhibit
from imgconv.views.explorer import page
from imgconv.views.figures import parts, raster, sheet

_TABLE_SIDE, _PICTURE_SIDE, _LEAST_SIDE, _MOST_TILES = 20, 1024, 224, 64
_PAGE_VALUES = 5_000_000  # a notebook stores the page, and grows slow with a larger one


def image_html(image: Image) -> str | None:
    is_table = grid.is_small(image) and max(image.layout.shape[:2]) <= _TABLE_SIDE
    return markup.as_html(grid.of_image(image)) if is_table else None


def image_png(image: Image) -> bytes:
    """Draw the first frame; its first maps, if it has several."""
    frame, profile = image.frames[0].decoded(), image.metadata.icc
    if frame.layout.kind != "picture":
        return painting.encoded(
            raster.pixels(parts.bars(frame.pixels().ravel(), frame.layout.kind == "chances", frame.layout.classes))
        )
    tiles = tiles_of([frame])[:_MOST_TILES]
    side = _PICTURE_SIDE // parts.across(len(tiles))
    drawing = parts.maps(frame, tiles, profile, side, min(_LEAST_SIDE, side))
    return painting.encoded(raster.pixels(drawing), profile=profile)


def kernel_html(kernel: Kernel) -> str | None:
    is_table = max(kernel.weights.shape) <= _TABLE_SIDE
    return markup.as_html(grid.of_kernel(kernel, kernel.name or kernel.size)) if is_table else None


def kernel_png(kernel: Kernel) -> bytes:
    return painting.encoded(raster.pixels(sheet.of_kernels(Bank((kernel,)))))


def explorer_html(exhibit: Exhibit, sizes: str) -> str:
    """Put the explorer in a frame, where its scripts and styles cannot touch the notebook's."""
    if not explanation.has_network(exhibit.layers) and page.value_count(exhibit.layers) > _PAGE_VALUES:
        advice = "The layers are too large for a notebook. Shrink the image with fit, or use save('page.html')."
        return f"<pre>{html.escape(sizes)}</pre><p>{advice}</p>"
    source = html.escape(b"".join(exhibit.page()).decode())
    style = "width:100%;height:720px;border:0"
    return f'<iframe title="imgconv explorer" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
