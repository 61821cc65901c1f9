"""Finding a batch's inputs, and planning every output before any is written."""

import os
from collections.abc import Sequence

from imgconv.cli.batch import folders
from imgconv.cli.batch.ledger import Ledger
from imgconv.cli.batch.tasks import Task
from imgconv.cli.filtering import Job
from imgconv.cli.inputs import Input
from imgconv.cli.output.guard import Guard
from imgconv.cli.output.planner import Place, Planner
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import FileError, ImgconvError
from imgconv.formats.source import image_and_part


def _check(job: Job, paths: Sequence[str]) -> None:
    placing = job.placing
    if STANDARD in paths:
        raise ImgconvError("standard input cannot be part of a batch. Name files or folders.")
    if placing.output and (len(paths) > 1 or placing.output == STANDARD):
        raise ImgconvError(f"-o names one file, for one input; there are {len(paths)}. Use -d DIR.")
    if len(paths) > 1 and not placing.dir and not os.path.lexists(image_and_part(paths[-1])[0]):
        problem = "there is no such file to read, so nothing was done."
        raise ImgconvError(f"{problem} If it is the output, write: -o {paths[-1]}", paths[-1])


def _inputs(job: Job, paths: Sequence[str], ledger: Ledger) -> list[tuple[str, str | None, str | None]]:
    """List each input's path; and for one that was found in a folder, its path below that, and the folder."""
    found: list[tuple[str, str | None, str | None]] = []
    for path in dict.fromkeys(paths):
        if not os.path.isdir(path):
            found.append((path, None, None))
        elif job.placing.dir or any(step.may_give_scores for step in job.chain.steps):
            pictures = folders.pictures(path, job.scheduling.recursive, job.placing.dir, ledger.fail)
            found += [(picture, relative, path) for picture, relative in pictures]
        else:
            raise _needs_a_folder(path)
    return found


def _needs_a_folder(path: str) -> ImgconvError:
    return ImgconvError(f"{path} is a folder. Say where its results go, with -d DIR.")


def _refuse_shared_names(tasks: Sequence[Task]) -> None:
    owners: dict[str, str] = {}
    for task in tasks:
        for target in filter(None, task.plan.targets):
            if target.path in owners:
                both = f"{owners[target.path]} and {task.item.path}"
                raise ImgconvError(f"{both} would both be written to {target.name}. Rename one.")
            owners[target.path] = task.item.path


def tasks_for(job: Job, paths: Sequence[str], ledger: Ledger) -> list[Task]:
    """Return the work to do. What fails or is skipped already goes into the ledger."""
    _check(job, paths)
    found = _inputs(job, paths, ledger)
    if not found and not ledger.failures:
        hint = "" if job.scheduling.recursive else " Add -r to descend."
        raise FileError(f"there are no pictures in it.{hint}", *paths)
    guard = Guard((path for path, _, _ in found), job.chain.files)
    planner = Planner(job.placing, job.saving, job.chain.name, guard, batch=True)
    tasks = []
    for path, relative, folder in found:
        item = Input(path, job.reading, job.chain.steps, relative)
        try:
            plan = planner.plan(item)
        except ImgconvError as error:
            if (
                not isinstance(error, FileError) and item.path not in error.places
            ):  # the command is at fault, not this file
                raise
            ledger.fail(error)
            continue
        if folder and plan.place not in (Place.FOLDER, Place.GUESSES):
            raise _needs_a_folder(folder)
        if plan.place == Place.GUESSES or any(plan.targets):
            tasks.append(Task(item.unopened(), plan))
        else:
            ledger.skipped += 1
    _refuse_shared_names(tasks)
    return tasks
