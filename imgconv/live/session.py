"""One chain on one picture, and all that the page can ask of that."""

import base64
import io
import math
import os
import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from imgconv.analysis import explanation, probing
from imgconv.compute.stage import Pull
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank
from imgconv.core.layout import Array
from imgconv.core.window import Box
from imgconv.export import choice
from imgconv.export.fitting import Export
from imgconv.formats import kernel_files, registry
from imgconv.language import script
from imgconv.live import limits
from imgconv.live.chains import PageChain, in_step
from imgconv.live.pictures import Picture
from imgconv.steps import misfits
from imgconv.steps.crop import Crop
from imgconv.views import painting
from imgconv.views.explorer import data

if TYPE_CHECKING:
    from imgconv.views.explorer.network import NetworkView

_SENT_VALUES, _SENT_PICTURE_VALUES = 2**14, 2**17
_EACH_LINE = r"%s\n"
_NEAR = 32  # rows or columns that are pulled together with those between them


class Session:
    def __init__(self, picture: Picture, chain: PageChain, kernel_side: int) -> None:
        self.picture, self.chain = picture, chain
        self.frame = result = picture.image.frames[0]
        for index, group in enumerate(chain.groups):
            with in_step(index):
                try:
                    result = result.then(*group)
                except ImgconvError:
                    misfits.refuse_if_pooling_is_the_cause(
                        self.frame.layout, result.steps[len(self.frame.steps) :] + group
                    )
                    raise
        self.steps = result.steps[len(self.frame.steps) :]
        self.layers = explanation.layers(self.frame.layout, self.steps)
        limits.check_layers(self.layers, kernel_side)
        self._pullers: dict[str, tuple[tuple[int, int, int], Pull]] = {}

    @cached_property
    def probes(self) -> list[probing.Probe]:
        return probing.probes(self.frame, self.steps)

    @cached_property
    def maps(self) -> list[data.Maps]:
        return [self.picture.maps, *(data.Maps(probe.after, self.picture.maps.profile) for probe in self.probes)]

    @cached_property
    def network(self) -> NetworkView:
        from imgconv.views.explorer.network import NetworkView

        return NetworkView(self.picture.name, self.frame, self.layers)

    def description(self) -> data.Record:
        if explanation.has_network(self.layers):
            return self.network.description()
        return data.description(self.picture.name, self.probes, self.maps, _contents)

    def layer(self, index: int) -> data.Record:
        """Return one layer of a network, with its numbers."""
        return self.network.layer(index, *self.network.allowance(limits.NETWORK_LAYER_BYTES, [index]))

    def cells(self, plane: str, rows: Sequence[int], columns: Sequence[int]) -> Array:
        """Return the numbers at these rows and columns of a plane, with 0 where either is -1."""
        if plane not in self._pullers:
            kind, _, number = plane.partition("-")
            frame = data.plane(self.probes, kind, int(number))
            if frame is None:
                raise KeyError(plane)
            self._pullers[plane] = frame.layout.shape, frame.puller()
        (height, width, channels), pull = self._pullers[plane]
        if len(rows) * len(columns) * channels > limits.CELLS:
            raise limits.TooLargeError(f"the page may ask for {limits.CELLS:,} numbers at a time.")
        found = np.zeros((len(rows), len(columns), channels))
        for ys, down in _runs(rows, height):
            for xs, across in _runs(columns, width):
                box = Box(int(ys.min()), int(ys.max()) + 1, int(xs.min()), int(xs.max()) + 1)
                found[np.ix_(down, across)] = pull(box)[np.ix_(ys - box.top, xs - box.left)]
        return found

    def part(self, number: int, index: int, box: Box, zoom: float) -> bytes:
        """Draw a box of a map as a picture's file. Below a `zoom` of 1, that is the true result scaled down."""
        maps = self.maps[number]
        if box.empty or box.overlap(maps.frame.layout.box) != box:
            raise IndexError(box)
        zoom = min(zoom, 1, limits.PICTURE_SIDE / max(box.width, box.height))
        size = (math.ceil(box.width * zoom), math.ceil(box.height * zoom))
        (rgb,) = painting.pictures(
            painting.painted(maps.frame.then(Crop(box)), [maps.tiles[index]], maps.profile), size
        )
        profile = maps.profile_of(maps.tiles[index])
        return painting.encoded(rgb, "png" if profile else "bmp", profile)  # compressing costs more than it saves here

    @property
    def result_name(self) -> str:
        image, last = self.picture.image, self.layers[-1].after
        format = choice.own_format(image.metadata.format)
        if last.kind != "picture" and not format.has("numbers"):
            format = registry.BY_NAME["txt"]
        stem = os.path.splitext(registry.unpacked_name(os.path.basename(self.picture.word or "")))[0]
        return f"{stem}-result.{format.suffix}" if stem else f"result.{format.suffix}"

    def result(self) -> bytes:
        """Return the file that `command` writes."""
        image, out = self.picture.image.then(*self.chain.steps), io.BytesIO()
        saving = choice.Saving()
        Export(image, choice.file_format(registry.suffix_of(self.result_name), image, saving), saving).write(out)
        return out.getvalue()

    def command(self, flags: Sequence[str], spec: str | None = None) -> str:
        """Return the equal shell command. `flags` say how to read the input, and `spec` is the steps in short."""
        (first, *others), picture = self.chain.words, self.picture
        if spec or others or first[0] not in ("apply", "pool"):
            words = ["run", spec or " | ".join(map(script.spelled, self.chain.words))]
        else:
            words = first
        name = [_as_path(picture.word)] if picture.word else []
        command = shlex.join(["imgconv", *words, *name, *flags, "-o", _as_path(self.result_name)])
        if picture.word or not picture.cells:
            return command
        return f"{shlex.join(['printf', _EACH_LINE, *map(' '.join, picture.cells)])} | {command}"

    def kernel_file(self, index: int) -> bytes:
        """Return a written step's kernel, with the options that a kernel file can hold."""
        bank: Bank | None = next((step.saved_bank for step in self.chain.groups[index] if step.kernels), None)
        if bank is None:
            raise ImgconvError("this step has no kernel to save.")
        return kernel_files.to_bytes(bank, "txt")


def _contents(maps: data.Maps) -> data.Record:
    """A small layer comes with its numbers, and one of middle size with its pictures. A large one waits to be asked."""
    layout = maps.frame.layout
    count = math.prod(layout.shape)
    if count <= _SENT_VALUES and not maps.profile:  # the page knows nothing of colour profiles
        return {"atHand": True, "values": base64.b64encode(maps.frame.pixels().astype("<f8").tobytes()).decode()}
    return data.with_pictures(maps) if count <= _SENT_PICTURE_VALUES else {}


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _runs(indices: Sequence[int], length: int) -> list[tuple[Array, Array]]:
    """Group the indices that are not -1 by nearness. Return each group, and where its members stood."""
    wanted = np.array(indices, np.int64)
    if wanted.size and not -1 <= wanted.min() <= wanted.max() < length:
        raise IndexError(length)
    places = np.flatnonzero(wanted >= 0)
    places = places[np.argsort(wanted[places], kind="stable")]
    groups = np.split(places, np.flatnonzero(np.diff(wanted[places]) > _NEAR) + 1)
    if len(groups) > _NEAR * 8:
        raise limits.TooLargeError("the page asked for cells from too many places at a time.")
    return [(wanted[group], group) for group in groups if group.size]
