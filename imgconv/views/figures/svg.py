"""A drawing as SVG, with its numbers as text."""

import html

from imgconv.views.colour import as_hex
from imgconv.views.figures.drawing import Block, Drawing, Line, Pixels, Shape, Words
from imgconv.views.painting import as_address

_SHARP_SIDE = 600  # not every program knows `pixelated`, so small pictures are enlarged up to this beforehand


def _element(x: int, y: int, shape: Shape) -> str:
    match shape:
        case Block(width, height, colour):
            return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{as_hex(colour)}"/>'
        case Line(right, down, colour, thickness):
            return f'<path d="M{x} {y}l{right} {down}" stroke="{as_hex(colour)}" stroke-width="{thickness}"/>'
        case Words(text, size, colour, centred):
            anchor = ' text-anchor="middle"' if centred else ""
            place = f'x="{x}" y="{y + round(size * 0.35)}"'  # PowerPoint knows no dominant-baseline
            return f'<text {place} font-size="{size}" fill="{as_hex(colour)}"{anchor}>{html.escape(text)}</text>'
        case Pixels(width, height, rgb):
            zoom = max(min(_SHARP_SIDE, 2 * max(width, height)) // max(rgb.shape[:2]), 1)
            address = as_address(rgb.repeat(zoom, axis=0).repeat(zoom, axis=1))
            return (
                f'<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" '
                f'style="image-rendering:pixelated" xlink:href="{address}"/>'
            )


def document(drawing: Drawing) -> bytes:
    width, height = drawing.width, drawing.height
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif">',
        f'<rect width="{width}" height="{height}" fill="#ffffff"/>',
        *(_element(*each) for each in drawing.shapes()),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()
