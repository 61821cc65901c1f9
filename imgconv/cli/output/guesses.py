"""Printing the best guesses of a classifier: as lines for programs, or as a table for people."""

import sys
from collections.abc import Sequence

from imgconv.analysis.guesses import Guess
from imgconv.cli.reporter import Reporter
from imgconv.core.words import brief, exact, printable


def print_lines(rows: Sequence[tuple[str, Guess]]) -> None:
    for path, (number, score, label) in rows:
        fields = [path, str(number), exact(score), *([] if label is None else [label])]
        # A tab or a line break in a name is escaped, so that each line keeps its fields.
        line = "\t".join(map(printable, fields)) + "\n"
        sys.stdout.buffer.write(line.encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.flush()  # the next picture of a stream may be long in coming


def print_table(rows: Sequence[tuple[str, Guess]], are_chances: bool, reporter: Reporter) -> None:
    from imgconv.views.terminal import styled

    heading = ("file", "guess", "score", "" if rows[0][1].label is None else "label")
    cells = [
        (path, str(number), f"{score:.1%}" if are_chances else brief(score), label or "")
        for path, (number, score, label) in rows
    ]
    reporter.show(styled.columns([heading, *cells], right=(1, 2)))
