"""Names for scores."""

from typing import NamedTuple

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Layout, Map
from imgconv.core.words import counted


class Labels(NamedTuple):
    names: tuple[str, ...]
    path: str


def labelled(layout: Layout, labels: Labels | None) -> Layout:
    """Name each score; or each map, where a network scores every pixel."""
    if labels is None:
        return layout
    is_list = layout.kind != "picture"
    count = layout.width * layout.channels if is_list else layout.channels
    if count != len(labels.names):
        hint = " If the first is a title or a background class, remove it." if len(labels.names) == count + 1 else ""
        result = counted(count, "score") if is_list else f"{layout.dimensions} values"
        raise ImgconvError(f"{labels.path} has {counted(len(labels.names), 'label')}, for {result}.{hint}")
    if is_list:
        return layout._replace(classes=labels.names)
    return layout._replace(model="gray", opaque=None, maps=tuple(Map(name, True) for name in labels.names))
