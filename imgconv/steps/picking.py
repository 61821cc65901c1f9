"""Which channels the names of `--channels` stand for."""

from imgconv.core.errors import ImgconvError, quoted
from imgconv.core.layout import Layout
from imgconv.core.words import canonical
from imgconv.steps.step import Plane


def picked_channels(wanted: tuple[str, ...] | None, layout: Layout) -> tuple[int, ...] | None:
    """Return the places, within each map, of the channels to filter; None for all."""
    if wanted is None:
        return None
    names = layout._replace(channels=layout.map_channels, maps=()).channel_names()
    places = {spelling: index for index, name in enumerate(names) for spelling in (name, str(index))}
    places |= {"k" if name == "black" else name[0]: index for index, name in enumerate(names) if name.isalpha()}
    if layout.model == "gray" and not layout.extras:  # a batch of photos may hold a gray one
        places |= dict.fromkeys(("r", "g", "b", "red", "green", "blue"), 0)
    for name in wanted:
        if name not in places and name not in ("a", "alpha"):
            raise ImgconvError(f"<--channels>: the image has no channel {quoted(name)}. It has {', '.join(names)}.")
    picked = tuple(sorted({places[name] for name in wanted if name in places}))
    if not picked:
        raise ImgconvError(f"<--channels>: the image has no alpha. It has {', '.join(names)}.")
    return None if len(picked) == len(names) else picked


def plane_is_picked(wanted: tuple[str, ...], plane: Plane) -> bool:
    """Say whether to filter a page of a stack that keeps its channels as pages."""
    places = {canonical(name): index for index, name in enumerate(plane.names) if name}
    places |= {str(index): index for index in range(len(plane.names))}
    for name in wanted:
        if name not in places:
            known = ", ".join(f"{index} {name}".rstrip() for index, name in enumerate(plane.names))
            raise ImgconvError(f"<--channels>: the stack has no channel {quoted(name)}. It has {known}.")
    return plane.channel in (places[name] for name in wanted)
