"""Putting off the modules that NumPy and Typer import at their start, and that most commands never use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each with the functions that are imported from it by name, and called only later.
_SELDOM_USED = {
    "numpy.linalg": ("eigvals", "inv", "lstsq", "matrix_power"),
    "difflib": ("get_close_matches",),
    "shutil": ("get_terminal_size",),
    "traceback": ("FrameSummary", "StackSummary"),
    **dict.fromkeys(("ctypes", "pickle", "platform", "subprocess"), ()),
}


class _StandIn(ModuleType):
    """Loads the real module when anything in it is used, so a newer NumPy or Typer can only lose the gain."""

    def __getattr__(self, name: str) -> Any:
        if name == "__path__":  # every `from ... import` asks for this
            raise AttributeError(name)
        if name in _SELDOM_USED[self.__name__]:
            return partial(self._call, name)
        return getattr(self._real(), name)

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(self._real(), name)(*arguments, **keywords)

    def _real(self) -> ModuleType:
        self.leave()
        return import_module(self.__name__)

    def leave(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def postponed() -> Iterator[None]:
    """What is imported inside gets stand-ins for those modules. What is imported afterwards gets the real ones."""
    stand_ins = [_StandIn(name) for name in _SELDOM_USED]
    for each in stand_ins:
        sys.modules.setdefault(each.__name__, each)
    try:
        yield
    finally:
        for each in stand_ins:
            each.leave()
