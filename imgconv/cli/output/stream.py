"""Standing between two pipes of pictures: each leaves as soon as it is done, however long the stream."""

import io
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from imgconv.cli import process
from imgconv.cli.inputs import Input
from imgconv.cli.output import writing
from imgconv.cli.output.delivery import Delivery
from imgconv.cli.output.planner import Place, Planner
from imgconv.cli.reporter import Reporter
from imgconv.compute.threads import Threads, thread_count, using
from imgconv.core.errors import Note
from imgconv.export.fitting import dropped_note
from imgconv.formats import runs
from imgconv.formats.source import Source

_BYTES_AT_A_TIME = 2**27  # of the decoded pictures that are worked on side by side


def deliver(item: Input, planner: Planner, reporter: Reporter) -> None:
    sources = item.from_pipe(one_by_one=True)
    first = item.holding(next(sources))
    Delivery(first, planner, reporter).deliver()
    plan = planner.plan(first)
    second = next(sources, None)
    if second is None or not second.size:
        return
    process.resume_collection()
    reporter.watching = False  # one line on what is written will do for all
    pictures = _pictures(chain([second], sources), reporter)
    if plan.place != Place.STREAM:
        for source in pictures:
            Delivery(item.holding(source), planner, reporter).deliver()
        return
    # Video's frames are small. Threads that shared one would spend more on waking each other than they gain.
    workers = max(min(thread_count(), _BYTES_AT_A_TIME // first.source.layout.bytes), 1)
    work = partial(_encoded, item, planner, Threads(thread_count() // workers))
    for content, notes in _side_by_side(work, pictures, workers):
        assert plan.targets[0]
        with writing.opened(plan.targets[0]) as out:
            out.write(content)
        for note in notes:
            reporter.tell(note)


def _pictures(sources: Iterator[Source], reporter: Reporter) -> Iterator[Source]:
    for source in sources:
        if runs.starts_picture(source):
            yield source
        elif name := runs.trailer_name(source, 0):
            reporter.tell(dropped_note([name]))


def _encoded(item: Input, planner: Planner, threads: Threads, source: Source) -> tuple[memoryview, list[Note]]:
    picture, out = item.holding(source), io.BytesIO()
    with using(threads):
        written = writing.write(picture.result, planner.stream(picture), planner.saving, exact=False, into=out)
    return out.getbuffer(), written.notes


def _side_by_side[R](work: Callable[[Source], R], sources: Iterator[Source], workers: int) -> Iterator[R]:
    """Yield the results in order. A further thread waits for input, so that a finished picture need not."""
    import queue
    from concurrent.futures import Future, ThreadPoolExecutor

    executor = ThreadPoolExecutor(workers)
    coming: queue.Queue[Future[R] | None] = queue.Queue(workers + 1)

    def read() -> None:
        try:
            for source in sources:
                coming.put(executor.submit(work, source))
        except Exception as error:
            failed: Future[R] = Future()
            failed.set_exception(error)
            coming.put(failed)
        coming.put(None)

    threading.Thread(target=read, daemon=True).start()
    while future := coming.get():
        yield future.result()
    executor.shutdown()
