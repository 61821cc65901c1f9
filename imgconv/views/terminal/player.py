"""A walk on the terminal: which scene shows, and what the keys do to that."""

from collections.abc import Sequence

from imgconv.core.errors import ImgconvError
from imgconv.views.arithmetic import Scene
from imgconv.views.terminal import report, styled
from imgconv.views.terminal.styled import Block, line


class Player:
    def __init__(self, scenes: Sequence[Scene], width: int) -> None:
        self.scenes, self.width = scenes, width
        self.index, self.paused, self.over = 0, False, False

    @property
    def patience(self) -> float | None:
        """The seconds to wait for a key before going on; None for as long as it takes."""
        if self.paused:
            return None
        return self.scenes[self.index].seconds if self.index < len(self.scenes) - 1 else 0

    def advance(self, key: str | None) -> None:
        """Take a key, or None if the scene's time is up."""
        last = len(self.scenes) - 1
        if key == "quit" or (key is None and self.index == last):
            self.over = True
        elif key is None:
            self.index += 1
        elif key == "space":
            self.paused = not self.paused
        elif key in ("back", "forward"):
            self.index, self.paused = min(max(self.index + (1 if key == "forward" else -1), 0), last), True

    def view(self) -> Block:
        state = "paused; Space goes on" if self.paused else "Space pauses"
        keys = f"{self.index + 1}/{len(self.scenes)}  {state}, the arrow keys step, q ends"
        return [*_drawn(self.scenes[self.index], self.width), line(keys, "dim")]

    def check_fit(self, height: int) -> None:
        for scene in {scene.heading: scene for scene in self.scenes}.values():
            width = max(self.width, *map(styled.width_of, report.tables(scene)))
            needed = len(_drawn(scene, width)) + 2
            if width > self.width or needed > height:
                raise ImgconvError(
                    f"this walk needs a terminal of {width}x{max(needed, height)}, and this one is "
                    f"{self.width}x{height}. Enlarge it, use a smaller image, or write -o walk.gif."
                )


def _drawn(scene: Scene, width: int) -> Block:
    words = [line(scene.sentence), *(line(remark, "dim") for remark in scene.remarks)]
    return styled.stacked([[line(scene.heading, "bold")], styled.flowed(report.tables(scene), width), words])
