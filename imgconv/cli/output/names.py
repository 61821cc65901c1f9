"""The names of outputs that the user did not name."""

import os
import re

from imgconv.core.errors import ImgconvError


def slug(name: str) -> str:
    """Make a name fit for a file.

    >>> slug("unsharp:2:amount=1.5")
    'unsharp-2-amount-1.5'
    """
    return re.sub(r"[^\w.+-]+", "-", name).strip("-.")[:80] or "filtered"


def with_word(path: str, word: str) -> str:
    """Add a word to a file's name.

    >>> with_word("photos/cup.jpg", "gaussian:2")
    'photos/cup-gaussian-2.jpg'
    """
    stem, suffix = os.path.splitext(path)
    return f"{stem}-{slug(word)}{suffix}"


def for_maps(path: str, labels: list[str], bank: str = "") -> list[str]:
    """Name a file for each map. Maps that have only numbers get the bank's name too, and sort in their order.

    >>> for_maps("cup.png", ["9", "10"], "conv1")
    ['cup-conv1-09.png', 'cup-conv1-10.png']
    """
    if all(label.isdecimal() for label in labels):
        labels = [f"{bank}-{label.zfill(len(labels[-1]))}" for label in labels]
    paths = [with_word(path, label) for label in labels]
    if len(set(paths)) < len(paths):
        raise ImgconvError("two of the kernels would give their files one name. List each kernel once.")
    return paths
