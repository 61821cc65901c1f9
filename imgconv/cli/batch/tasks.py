"""The work on a batch's files. It is the same on a thread, in a forked process and on another machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from imgconv.analysis.guesses import Guess, best
from imgconv.cli.batch import memory
from imgconv.cli.inputs import Input
from imgconv.cli.output import writing
from imgconv.cli.output.planner import Plan
from imgconv.compute.threads import Threads, using
from imgconv.core.errors import FileError, ImgconvError, Note, located
from imgconv.export.choice import Saving


class Task(NamedTuple):
    item: Input
    plan: Plan


class Outcome(NamedTuple):
    error: ImgconvError | None = None
    notes: tuple[Note, ...] = ()
    guesses: tuple[Guess, ...] = ()
    are_chances: bool = False  # whether their scores are shares of 1, as after softmax


Work = Callable[[slice], list[Outcome]]  # does the tasks at these places in the batch
Start = Callable[[slice], Future[list[Outcome]]]  # hands them to a worker


def carry_out(tasks: Sequence[Task], saving: Saving, top: int, threads: int) -> list[Outcome]:
    return [_outcome(task, saving, top, threads) for task in tasks]


def _outcome(task: Task, saving: Saving, top: int, threads: int) -> Outcome:
    item, format = task.item.unopened(), task.plan.format  # a copy, so that the task does not keep the file's bytes
    try:
        image = item.result
        needed = memory.needed(image, format.name if format else "npy")
        with memory.budget().holding(needed), using(Threads(threads)), located(item.path):
            if format is None:
                guesses = tuple(guess for frame in image.frames for guess in best(frame, top))
                return Outcome(guesses=guesses, are_chances=image.layout.kind == "chances")
            return Outcome(notes=tuple(writing.write(image, task.plan, saving, exact=False).notes))
    except ImgconvError as error:
        # Without its traceback, which would keep the file's pixels alive until the batch ends.
        return Outcome(type(error)(error.problem, *error.places, shell_advice=error.shell_advice))
    except MemoryError:
        return Outcome(FileError("there is not enough memory for it.", item.path))
    except Exception as error:  # a fault of ours or of a codec must not take the other files of a run with it
        return Outcome(FileError(str(error), item.path))
