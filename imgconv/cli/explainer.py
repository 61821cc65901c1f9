"""The ways in which `explain` shows a chain."""

import json as json_module
import math
import os
import sys
import time
from typing import Any

from imgconv.analysis import explanation
from imgconv.cli import process
from imgconv.cli.inputs import Input
from imgconv.cli.output import planner, writing
from imgconv.cli.output.guard import Guard
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import UINT8, Layout
from imgconv.core.window import Box
from imgconv.export.choice import Saving
from imgconv.formats.reading import Reading
from imgconv.image import Image
from imgconv.language.chain import Chain


class Explainer:
    """A chain with its input: an image, or only a size."""

    def __init__(
        self, chain: Chain, path: str, size: tuple[int, ...] | None, reading: Reading, reporter: Reporter
    ) -> None:
        self.item, self.steps = Input(path, reading, chain.steps), reading.first_steps + chain.steps
        self.guard, self.reporter = Guard([path], chain.files), reporter
        self.image: Image | None = None
        if size and path != STANDARD:
            raise ImgconvError("--input-size stands in for an image. Give one or the other.")
        if size:
            width, height, *channels = size
            layout = Layout.of((height, width, channels[0] if channels else self.steps[0].input_channels or 1), UINT8)
        elif path == STANDARD and is_terminal(sys.stdin):
            raise ImgconvError("no image was given. Name a file, or give a size such as --input-size 224x224x3.")
        else:
            self.image, layout = self.item.source, self.item.source.layout
            self.steps = self.item.result.frames[0].steps[len(self.image.frames[0].steps) :]  # as this frame takes them
        self.layers = explanation.layers(layout, self.steps)

    def show(self, at: tuple[int, int] | None, channel: int | None, play: bool, output: str | None, json: bool) -> None:
        if self.image is None and (play or output is not None):
            raise ImgconvError("--play and -o show values, so they need an image. Name one in place of --input-size.")
        channels = self.layers[-1].after.channels
        if channel is not None and channel >= channels:
            raise ImgconvError(f"--channel {channel}: the result has only channels 0 to {channels - 1}.")
        if at:
            explanation.source_region(self.layers, *at)
        if output is not None:
            self._write(output)
        if play:
            self._play()
        if json:
            print(json_module.dumps(self._record(at)))
        elif at or not (play or output):
            self._print(at, channel)

    def _probes(self, compute: bool = False) -> list[explanation.Probe]:
        assert self.image
        if len(self.image.frames) > 1:
            self.reporter.note(f"this is the first of {len(self.image.frames)} frames.")
        return explanation.probes(self.image.frames[0], self.steps, compute)

    def _record(self, at: tuple[int, int] | None) -> dict[str, Any]:
        steps = [
            {
                "step": layer.step.title,
                "width": layer.after.width,
                "height": layer.after.height,
                "channels": layer.after.channels,
                "weights": layer.step.weight_count,
                "receptive_field": layer.field,
            }
            for layer in self.layers
        ]
        record: dict[str, Any] = {"steps": steps}
        if at and self.image:
            values = self._probes()[-1].output(Box.cell(*at))[0, 0].tolist()
            record["value"] = [value if math.isfinite(value) else None for value in values]
        if at:
            box = explanation.source_region(self.layers, *at)
            record["source"] = {"x": box.left, "y": box.top, "width": box.width, "height": box.height}
        return record

    def _print(self, at: tuple[int, int] | None, channel: int | None) -> None:
        from imgconv.views.terminal import report, styled

        screen = self.reporter.screen()
        blocks = [report.sizes(self.layers, screen.width)]
        if at:
            traces = explanation.trace(self._probes(), *at, channel) if self.image else []
            source = explanation.source_region(self.layers, *at)
            blocks.append(report.origin(at, traces, source, explanation.traced(self.layers)))
            blocks.append(report.trace(traces, len(self.layers), screen))
        self.reporter.show(styled.stacked(blocks))

    def _write(self, target: str) -> None:
        assert self.image
        destination = self.guard.named(target)
        suffix = planner.suffix_of(target)
        if suffix in ("html", "htm"):
            from imgconv.views.explorer import page

            page.check_size(self.layers)
            pieces = page.page(os.path.basename(self.item.label), self._probes(compute=True), self.image.metadata.icc)
            with writing.opened(destination) as out:
                out.writelines(pieces)
        elif suffix in ("gif", "png", "apng", "webp"):
            from imgconv.views import walk
            from imgconv.views.figures import film

            walk.check_size(self.layers)
            writing.write_named(
                film.film(walk.scenes(self._probes(compute=True))), target, Saving(lossless=True), self.guard
            )
        else:
            raise ImgconvError(f"-o {target}: explain writes an animation (.gif, .png, .webp) or a page (.html).")
        self.reporter.info(f"wrote {target}")

    def _play(self) -> None:
        from rich.live import Live
        from rich.text import Text

        from imgconv.views import walk

        walk.check_size(self.layers)
        if not is_terminal(sys.stdout):
            raise ImgconvError("--play needs a terminal. To record the animation, write -o walk.gif.")
        scenes, screen = walk.scenes(self._probes(compute=True)), self.reporter.screen()
        walk.check_screen(scenes, screen)
        with Live(console=self.reporter.console(), auto_refresh=False) as live:
            process.on_signal.append(live.stop)
            for scene in scenes:
                live.update(Text("\n").join(walk.on_screen(scene, screen)), refresh=True)
                time.sleep(scene.seconds if scene is not scenes[-1] else 0)
