"""What `apply`, `pool` and `run` share: inputs go through steps, to wherever the planner sends them."""

import os
from typing import NamedTuple

from imgconv.cli.inputs import Input
from imgconv.cli.output.delivery import Delivery
from imgconv.cli.output.guard import Guard
from imgconv.cli.output.planner import PRINTED, Placing, Planner
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.compute.threads import Threads, using
from imgconv.export.choice import Saving
from imgconv.formats import registry
from imgconv.formats.reading import Reading
from imgconv.language.chain import Chain

__all__ = ["Job", "Placing", "Reading", "Reporter", "Saving", "Scheduling", "run"]


class Scheduling(NamedTuple):
    """The options of batches."""

    recursive: bool = False
    jobs: int | None = None
    cluster: str | None = None


class Job(NamedTuple):
    """What is to be done to every input."""

    chain: Chain
    reading: Reading
    placing: Placing
    saving: Saving
    scheduling: Scheduling


def run(job: Job, images: list[str] | None, reporter: Reporter) -> int:
    """Do the job, and return the exit status."""
    paths = images or [STANDARD]
    job.placing.check()
    if job.saving.format and job.saving.format not in PRINTED:
        registry.writable(job.saving.format)
    if len(paths) > 1 or job.scheduling.cluster or (paths[0] != STANDARD and os.path.isdir(paths[0])):
        from imgconv.cli.batch import scheduling

        return scheduling.run(job, paths, reporter)
    planner = Planner(job.placing, job.saving, job.chain.name, Guard(paths, job.chain.files), batch=False)
    item = Input(paths[0], job.reading, job.chain.steps)
    with using(Threads(job.scheduling.jobs)):
        if item.is_pipe and planner.streams_runs:
            from imgconv.cli.output import stream

            stream.deliver(item, planner, reporter)
        else:
            Delivery(item, planner, reporter).deliver()
    return 0
