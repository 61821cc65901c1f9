"""What `explain` lists for a step, or for one layer of a network."""

from typing import TYPE_CHECKING, NamedTuple

from imgconv.core.layout import Layout

if TYPE_CHECKING:
    from imgconv.core.sight import Sight


class Row(NamedTuple):
    name: str
    title: str
    after: Layout
    formulas: list[str]
    weights: int
    field: tuple[int, int] | None  # the width and height of the picture that one cell sees, if that is known
    kept: float | None = None  # the share of its values that pooling hands on
    sight: Sight | None = None  # in a chain with a network: which pixels each cell sees, if that is known
    sources: tuple[str, ...] = ()  # in a network: the names of the layers that it is made from; "" for its input
