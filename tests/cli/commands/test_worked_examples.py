"""Small examples that can be checked by hand, through the command line."""

import shlex

import pytest

SMILEY = "0 0 0 0 0 0 0; 0 1 0 0 0 1 0; 0 0 0 0 0 0 0; 0 0 0 1 0 0 0; 0 1 0 0 0 1 0; 0 0 1 1 1 0 0; 0 0 0 0 0 0 0"
FEATURES = "0 1 0 0 0; 0 1 1 1 0; 1 0 0 2 1; 1 4 2 1 0; 0 0 1 2 1"
BITS = "1 0 1 0 1; 1 0 0 1 1; 0 1 1 0 0; 1 0 0 1 0; 0 0 1 1 0"

EXAMPLES = [
    ("apply '0 0 1; 1 0 0; 0 1 1' --padding valid", SMILEY, "0 1 0 0 0; 0 1 1 1 0; 1 0 0 2 1; 1 4 2 1 0; 0 0 1 2 1"),
    ("apply '0 0 1; 1 0 0; 0 1 1' --padding valid --stride 2", SMILEY, "0 0 0; 1 0 1; 0 1 1"),
    ("pool --size 2 --stride 2", FEATURES, "1 1 0; 4 2 1; 0 2 1"),
    ("pool --partial drop", FEATURES, "1 1; 4 2"),
    ("pool --mode mean", FEATURES, "0.5 0.5 0; 1.5 1.25 0.5; 0 1.5 1"),
    ("pool --mode sum", FEATURES, "2 2 0; 6 5 1; 0 3 1"),
    ("pool --size 2 --stride 1", FEATURES, "1 1 1 1; 1 1 2 2; 4 4 2 2; 4 4 2 2"),
    ("pool", "-5 -5 -5; -5 -5 -5; -5 -5 -5", "-5 -5; -5 -5"),
    ("pool --size 1 --stride 2", "0 1 2 3; 4 5 6 7; 8 9 10 11", "0 2; 8 10"),
    ("apply '0 1 0; 1 0 -1; 0 1 0' --padding valid", BITS, "2 1 -1; -1 1 3; 2 1 1"),
    ("apply '0 1 0; 0 0 0; 0 0 0' --padding valid", "40 42 46; 46 50 55; 52 56 58", "42"),
    ("apply '1 2 3; 4 5 6; 7 8 9'", "0 0 0; 0 1 0; 0 0 0", "9 8 7; 6 5 4; 3 2 1"),
    ("apply '1 2 3; 4 5 6; 7 8 9' --flip", "0 0 0; 0 1 0; 0 0 0", "1 2 3; 4 5 6; 7 8 9"),
    ("apply '-1 0 1'", "0 0 10 10 0 0", "0 10 10 -10 -10 0"),
    ("apply '-0.5; 0; 0.5'", "0; 10; 30; 60", "5; 15; 25; 15"),
    ("apply '1 2'", "10 20 30 40", "50 80 110 120"),
    ("apply '1 2' --anchor 1,0", "10 20 30 40", "30 50 80 110"),
    ("apply '1 0 0 0 0' --border extend", "10 20 30 40 50", "10 10 10 20 30"),
    ("apply '1 0 0 0 0' --border zero", "10 20 30 40 50", "0 0 10 20 30"),
    ("apply '1 0 0 0 0' --border wrap", "10 20 30 40 50", "40 50 10 20 30"),
    ("apply '1 0 0 0 0' --border mirror", "10 20 30 40 50", "20 10 10 20 30"),
    ("apply '1 0 0 0 0' --border reflect", "10 20 30 40 50", "30 20 10 20 30"),
    ("apply '1 1 1' --stride 2 --border zero", "1 2 3 4 5 6", "3 9 15"),
    ("apply '1 1 1' --stride 2 --padding tf --border zero", "1 2 3 4 5 6", "6 12 11"),
    ("apply '1 1' --padding full --border zero", "1 2 3", "1 3 5 3"),
    ("apply '1 1' --dilation 3 --padding valid", "1 2 3 4 5 6", "5 7 9"),
    ("apply '1 1' --divisor 2 --offset 10 --padding valid", "1 2 3 4 5 6", "11.5 12.5 13.5 14.5 15.5"),
    ("apply '1 1 1' --normalize --padding valid", "3 6 9 12", "6 9"),
    ("apply '1 1 1' --padding valid", "3 6 nan 3 6 9 12", "nan nan nan 18 27"),
    ("run \"apply '0 1 0; 1 0 -1; 0 1 0' --padding valid | relu | pool\"", BITS, "2 3; 2 1"),
]


def lines(matrix):
    return matrix.replace("; ", "\n") + "\n"


@pytest.mark.parametrize(("command", "given", "expected"), EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_prints_exactly(cli, command, given, expected):
    done = cli(*shlex.split(command), stdin=lines(given))
    assert (done.text, done.errors) == (lines(expected), "")
