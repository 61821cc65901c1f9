"""What the server knows: where the page can start, its pictures, and the chains that it has asked about."""

import os
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from imgconv.core.limits import MAX_PIXELS
from imgconv.core.words import exact
from imgconv.formats.reading import Reading
from imgconv.formats.source import Source
from imgconv.language import catalog, grammar, script
from imgconv.language.folder import Folder
from imgconv.live import forms, limits
from imgconv.live.cells import MATRIX_SIDE
from imgconv.live.chains import ChainReader
from imgconv.live.pictures import Picture, Shelf
from imgconv.live.session import Session
from imgconv.views import painting
from imgconv.views.colour import tiles_of
from imgconv.views.explorer import page

_SAMPLES = catalog.shipped("samples")
_SMILEY, _PHOTO, _NETWORK = (
    os.path.join(_SAMPLES, *name.split("/")) for name in ("smiley.txt", "photo.jpg", "digits/network.steps")
)
_THUMBNAILS = (_SMILEY, _PHOTO, os.path.join(_SAMPLES, "digits", "7.png"))
# Not the whole folder: in a checkout, users keep pictures and results of their own there.
_NAMEABLE = (_SMILEY, _PHOTO, os.path.join(_SAMPLES, "detector.txt"))
_DETECTOR = "apply '0 0 1; 1 0 0; 0 1 1' --padding valid | pool"
_SCRIPTS = ("connection", "cells", "steps", "pad", "live")


class Start(NamedTuple):
    title: str
    summary: str
    steps: str
    picture: int | None  # None starts with an empty pad


class Studio:
    """`steps` and `picture` come from the command line. The page may use their files, the samples, and no others."""

    def __init__(self, steps: str | None, picture: Picture | None, reading: Reading, labels: str | None = None) -> None:
        if labels is not None:
            written = grammar.with_labels(script.steps_in(steps or "apply identity"), labels)
            steps = "\n".join(script.spelled(forms.from_here(step)) for step in written)
        self.shelf, self.reading = Shelf(reading), reading
        smiley, photo = (self.shelf.keep(self._sample(path)) for path in (_SMILEY, _PHOTO))
        self.starts = [
            Start("The smiley", "A small matrix, to check every number by hand", _DETECTOR, smiley),
            Start("The photo", "Type weights, and watch the picture change", "apply sharpen", photo),
            Start("The digit network", "Draw a digit, and watch each layer respond", f"@{_NETWORK}", None),
        ]
        chains = [grammar.parse(spec) for spec in (f"@{_NETWORK}", steps or "apply identity")]
        given = [path for chain in chains for path in chain.files] + (
            [picture.word] if picture and picture.word else []
        )
        sides = [max(kernel.weights.shape[-2:]) for step in chains[1].steps for kernel in step.kernels]
        self.reader = ChainReader(Folder.with_only([*_NAMEABLE, *given]), max([limits.KERNEL_SIDE, *sides]))
        self.session = lru_cache(maxsize=4)(self._session)

        self.first: Start | None = None
        if steps or picture:
            reads_photos = any(step.is_network and step.input_channels != 1 for step in chains[1].steps)
            draws = not picture and not reads_photos and any(step.may_give_scores for step in chains[1].steps)
            number = self.shelf.keep(picture) if picture else None if draws else photo
            self.first = Start("", "", steps or "apply identity", number)
        # A chain that is still as its file has it goes by that file's name in the command.
        specs = [start.steps for start in (*self.starts, self.first) if start]
        self._short = {
            self.reader.read(spec).text: spec for spec in specs if script.only_file(spec) or script.only_model(spec)
        }
        if self.first and self.first.picture is not None:
            # Tried now, so that an error shows on the terminal.
            self.session(self.first.picture, self.reader.read(self.first.steps).text)

    def _sample(self, path: str) -> Picture:
        return Picture(
            os.path.basename(path),
            path,
            Reading().header(Source.from_path(path)),
            self.reading._replace(max_pixels=MAX_PIXELS),
        )

    def _session(self, picture: int, text: str) -> Session:
        return Session(self.shelf[picture], self.reader.read(text), self.reader.kernel_side)

    def _flags(self) -> list[str]:
        gray, frames, _, nodata = self.reading
        flags = [flag for flag, is_on in (("--gray", gray), ("--frames", frames)) if is_on]
        return flags if nodata is None else [*flags, "--nodata", exact(nodata)]

    def answer(self, picture: int, steps: str | list[forms.Form]) -> dict[str, Any]:
        """Read steps, as text or as forms, and describe what they make of a picture."""
        chain = self.reader.read(steps) if isinstance(steps, str) else self.reader.from_forms(steps)
        session = self.session(picture, chain.text)
        return {
            "picture": picture,
            "text": chain.text,
            "forms": chain.forms,
            "command": session.command(self._flags(), self._short.get(chain.text)),
            "resultName": session.result_name,
            "description": session.description(),
        }

    def page(self) -> bytes:
        def listed(start: Start) -> dict[str, Any]:
            return start._asdict() | {"picture": None if start.picture is None else self.shelf.record(start.picture)}

        record = forms.catalogue() | {
            "starts": [
                listed(start) | {"thumbnail": _thumbnail(path)} for start, path in zip(self.starts, _THUMBNAILS)
            ],
            "first": self.first and listed(self.first),
            "uploadBytes": limits.UPLOAD_BYTES,
            "matrixSide": MATRIX_SIDE,
        }
        folder = files("imgconv.live") / "page"
        scripts = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
        style, policy = (folder / "live.css").read_text("utf-8"), "img-src data:; connect-src 'self'"
        return b"".join(page.shell("imgconv live", record, scripts, style, policy))


def _thumbnail(path: str) -> str:
    frame = Reading().header(Source.from_path(path)).frames[0].decoded()
    (rgb,) = painting.pictures(painting.painted(frame, tiles_of([frame])), (256, 256))
    return painting.as_address(rgb)
