"""The ways in which the command `explain` shows a chain."""

import json as json_module
import math
import os
import sys
from collections.abc import Sequence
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
from imgconv.export.choice import Saving
from imgconv.language.chain import Chain
from imgconv.steps.step import Step
from imgconv.views.exhibit import PICTURES, Exhibit

_USUAL_SIDE = 224


def size_for_network(steps: Sequence[Step], reporter: Reporter) -> tuple[int, int] | None:
    """Return the size for which to explain a chain with a network, when there is no image; None for other chains."""
    network = next((step for step in steps if step.is_network), None)
    if network is None:
        return None
    width, height = network.input_size
    if width and height:
        return width, height
    from imgconv.language import preparation

    size = preparation.input_size(network.files[0]) or (width or _USUAL_SIDE, height or _USUAL_SIDE)
    reporter.note(f"the network takes any size. This is for {size[0]}x{size[1]}; --input-size gives another.")
    return size


class Explainer:
    """A chain with its input: an image, or only a size. `at` and `channel` pick an output cell to follow."""

    def __init__(
        self,
        chain: Chain,
        item: Input,
        size: tuple[int, ...] | None,
        at: tuple[int, int] | None,
        channel: int | None,
        reporter: Reporter,
    ) -> None:
        steps = item.reading.first_steps + chain.steps
        self.guard, self.reporter, self.at = Guard([item.name], chain.files), reporter, at
        self.channel = channel
        self.exhibit: Exhibit | None = None
        self.frame_count = 1
        if size and item.name != STANDARD:
            raise ImgconvError("--input-size stands in for an image. Give one or the other.")
        if size:
            width, height, *channels = size
            telling = next((step for step in steps if step.is_network), steps[0])
            layout = Layout.of((height, width, channels[0] if channels else telling.input_channels or 1), UINT8)
            self.layers = explanation.layers(layout, steps)
            explanation.check_cell(self.layers, at, channel)
        elif item.name == STANDARD and is_terminal(sys.stdin):
            raise ImgconvError("no image was given. Name a file, or give a size such as --input-size 224x224x3.")
        else:
            self.frame_count = len(item.result.frames)  # planning also names the file if a step does not fit
            self.exhibit = Exhibit(os.path.basename(item.label), item.source, steps, at, channel)
            self.layers = self.exhibit.layers

    def show(self, play: bool, output: str | None, json: bool) -> None:
        if self.frame_count > 1 and (self.at or play or output):
            self.reporter.note(f"this is the first of {self.frame_count} frames.")
        if play or output is not None:
            if self.exhibit is None:
                raise ImgconvError(
                    "--play and -o show values, so they need an image. Name one in place of --input-size."
                )
            if output is not None:
                self._write(self.exhibit, output)
            if play:
                self._play(self.exhibit)
        if json:
            print(json_module.dumps(self._record()))
        elif not (play or output) or (self.at and output != STANDARD):
            self._print()

    @property
    def _followed_channel(self) -> int | None:
        return self.exhibit.traces[0][1].channel if self.exhibit else self.channel

    def _record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"steps": list(map(explanation.record, explanation.rows(self.layers)))}
        if self.at and self.exhibit:
            values = self.exhibit.traces[0][1].values.tolist()
            record["value"] = [value if math.isfinite(value) else None for value in values]
        if self.at:
            box = explanation.source_region(self.layers, *self.at, self._followed_channel)
            record["source"] = box and {"x": box.left, "y": box.top, "width": box.width, "height": box.height}
        return record

    def _print(self) -> None:
        from imgconv.views import arithmetic
        from imgconv.views.terminal import report, styled

        width = self.reporter.screen().width
        # On a pipe, each of a network's many layers keeps to one line, for grep.
        is_for_grep = explanation.has_network(self.layers) and not is_terminal(sys.stdout)
        blocks = [report.sizes(self.layers, sys.maxsize if is_for_grep else width)]
        if self.at:
            traces = self.exhibit.traces if self.exhibit else []
            source = explanation.source_region(self.layers, *self.at, self._followed_channel)
            blocks.append(report.origin(self.at, traces, source, explanation.traced(self.layers)))
            blocks.append(report.trace(arithmetic.stills(traces, len(self.layers)), width))
        self.reporter.show(styled.stacked(blocks))

    def _write(self, exhibit: Exhibit, target: str) -> None:
        destination, suffix = self.guard.named(target), planner.suffix_of(target)
        if suffix in PICTURES:
            writing.write_named(exhibit.picture(), target, Saving(lossless=True), self.guard)
        else:
            pieces = exhibit.document(suffix)
            with writing.opened(destination) as out:
                out.writelines(pieces)
        self.reporter.info(f"wrote {target}")

    def _play(self, exhibit: Exhibit) -> None:
        from rich.live import Live
        from rich.text import Text

        from imgconv.cli import keyboard
        from imgconv.views import walk
        from imgconv.views.terminal.player import Player

        walk.check_size(self.layers)
        if not is_terminal(sys.stdout):
            raise ImgconvError("--play needs a terminal. To record the animation, write -o walk.gif.")
        screen = self.reporter.screen()
        player = Player(walk.scenes(exhibit.computed), screen.width)
        player.check_fit(screen.height)
        with keyboard.listening() as listen, Live(console=self.reporter.console(), auto_refresh=False) as live:
            process.on_signal.append(live.stop)
            while not player.over:
                live.update(Text("\n").join(player.view()), refresh=True)
                player.advance(listen(player.patience))
