"""Finding the likely cause when trained weights do not fit their input."""

from collections.abc import Sequence

from imgconv.core.choices import BankLayout
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Layout
from imgconv.core.words import spoken_list
from imgconv.steps.step import Step

_LARGEST_TRAINED_SIDE = 15


def way_to_fit_bank(shape: tuple[int, ...], read_as: BankLayout, before: Layout, colours: int) -> str:
    """Advise on a bank of this shape, whose input has so many channels besides alpha."""
    filters, inputs, height, width = shape
    groups, rest = divmod(colours, inputs)
    ways = ["Add <--gray=True>"] if inputs == 1 and before.model != "gray" and not before.maps else []
    if not rest and filters % groups == 0:
        layer = "depthwise" if inputs == 1 else "grouped"
        ways.append(f"For a {layer} layer, add <--groups {groups}>" if groups > 1 else "Leave out <--groups>")
    # In Keras's order the third size is the input's channels, and the first two are a window, most often square.
    looks_like_keras = height == colours and (filters == inputs or (height != width and not ways))
    if looks_like_keras and read_as == "oihw" and filters <= _LARGEST_TRAINED_SIDE:
        ways.append("For Keras weights, add <--layout hwio>")
    elif (inputs, colours) == (3, 1):
        ways.append("Use a colour image")
    return ". ".join(ways or ["Give it the maps of the layer before it"]) + "."


def refuse_if_pooling_is_the_cause(source: Layout, steps: Sequence[Step]) -> None:
    """Given steps whose last does not fit, say so if it would with pooling that rounds down, as PyTorch's does."""
    *earlier, last = steps
    if not last.takes_one_size:
        return
    pools = [place for place, step in enumerate(earlier) if step.without_partial() is not step]
    given = _last_layout(source, earlier)
    for changed in (*([place] for place in pools), pools):
        others = [step.without_partial() if place in changed else step for place, step in enumerate(earlier)]
        if given and (wanted := _last_layout(source, others)) and _last_layout(wanted, [last]):
            numbers = spoken_list([str(place + 1) for place in changed])
            raise ImgconvError(
                f"its input is {given.dimensions}, but it takes {wanted.dimensions}. Add --partial drop to the pool in "
                f"step{'s' if len(changed) > 1 else ''} {numbers}, which then rounds the size down, as PyTorch does."
            )


def _last_layout(layout: Layout, steps: Sequence[Step]) -> Layout | None:
    try:
        for step in steps:
            layout = step.layout(layout)
    except ImgconvError:
        return None
    return layout
