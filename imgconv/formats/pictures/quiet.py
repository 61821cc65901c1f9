"""Keeping codecs' log messages off standard error."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.thread = threading.get_ident()
        self.errors: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.errors.append(record.getMessage())


@contextmanager
def codec_log(name: str) -> Iterator[list[str]]:
    """Collect the errors that a library logs. While a logger has a handler, Python prints nothing for it."""
    collector = _Collector()
    logging.getLogger(name).addHandler(collector)
    try:
        yield collector.errors
    finally:
        logging.getLogger(name).removeHandler(collector)
