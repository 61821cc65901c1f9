"""What a KERNEL argument stands for: a name, a family, numbers, a file, or several of those."""

import os
import re
from functools import cache, lru_cache

from imgconv.core.errors import ImgconvError, located, quoted, suggest
from imgconv.core.kernel import Bank
from imgconv.core.words import TYPOGRAPHY, canonical
from imgconv.formats import kernel_files
from imgconv.language.folder import HERE, Folder

_SUFFIXES = {
    "",
    ".txt",
    ".csv",
    ".tsv",
    ".json",
    ".mat",
    ".con",
    ".npy",
    ".npz",
    ".safetensors",
    ".settings",
    ".kernel",
}
# Names that people give a number to, and the families that do that job.
_WITH_A_SIZE = {
    "blur": ("box", "gaussian"),
    "mean": ("box",),
    "average": ("box",),
    "sharpen": ("unsharp",),
    "laplacian": ("log",),
    "edge-detect": ("log", "dog"),
    "min": ("erode",),
    "max": ("dilate",),
}


def _files_in(folder: str) -> dict[str, str]:
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError:
        return {}
    paths = {name: os.path.join(folder, name) for name in names if not name.startswith(".")}
    stems = ((*os.path.splitext(name), path) for name, path in paths.items() if os.path.isfile(path))
    return {canonical(stem): path for stem, suffix, path in stems if suffix.lower() in _SUFFIXES}


def shipped(name: str) -> str:
    """Return a folder that comes with imgconv. A wheel has it inside the package; a checkout has it beside."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    inside = os.path.join(package, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)


@cache
def built_in() -> dict[str, str]:
    """Map names to files."""
    return _files_in(shipped("kernels"))


def users_own() -> dict[str, str]:
    """Map names to files in the folders of IMGCONV_KERNELS; earlier folders win."""
    found: dict[str, str] = {}
    for folder in filter(None, os.environ.get("IMGCONV_KERNELS", "").split(os.pathsep)):
        found = _files_in(os.path.expanduser(folder)) | found
    return found


@cache
def _named(name: str) -> Bank:
    return kernel_files.from_file(built_in()[name])


@lru_cache(maxsize=16)
def _written(spec: str, layout: str) -> Bank:
    """Make a kernel that the argument itself spells out."""
    from imgconv.language import families

    if canonical(spec.partition(":")[0]) in families.FAMILIES:
        kernel = families.make(spec)
        return Bank((kernel,), kernel.name)
    with located("kernel"):
        return kernel_files.from_text(spec, inline=True, layout=layout)


def find(spec: str, layout: str = "oihw", folder: Folder = HERE) -> Bank:
    """Return the kernels that an argument stands for. Paths are relative to `folder`."""
    name = canonical(spec)
    if name in built_in():
        return _named(name)
    from imgconv.language import families, ranks

    path, part = folder.split(spec)
    if spec and folder.holds(path):
        return kernel_files.from_file(folder.opened(path), part, layout)
    stem, _, preset = spec.partition("#")
    if (own := users_own().get(canonical(stem))) and folder.allows(own):
        return kernel_files.from_file(own, preset or None, layout)
    plain = spec if spec.isascii() else spec.translate(TYPOGRAPHY)
    like_a_file = re.search(r"\.[A-Za-z]{2}\w*(#[^,]*)?(,|$)|^\.{0,2}/|^~", plain) and "[" not in plain
    if not like_a_file and (re.match(r"\s*([-+.\d;]|nan\b|inf\b|$)", plain) or re.search(r"[\[{\n;]", plain)):
        return _written(spec, layout)
    if "," in spec and not re.search(r":[^,]*\d,\d+(:|$)", spec):
        return together([find(each.strip(), layout, folder) for each in spec.split(",") if each.strip()])
    if name.partition(":")[0] in families.FAMILIES:
        return _written(spec, layout)
    if like_a_file or os.sep in spec:
        return kernel_files.from_file(folder.opened(path), part, layout)
    if name.partition(":")[0] in ranks.RANKS:
        raise ranks.refusal(spec)
    problem = f"there is no kernel {quoted(spec)}. {_guesses(name, folder)}".rstrip()
    raise ImgconvError(f"{problem} `imgconv kernels` lists them.")


def _guesses(name: str, folder: Folder) -> str:
    from imgconv.language import families, ranks

    stem, _, number = name.partition(":")
    if stem in _WITH_A_SIZE and number:
        return f"Did you mean {' or '.join(f'{family}:{number[:20]}' for family in _WITH_A_SIZE[stem])}?"
    own = [name for name, path in users_own().items() if folder.allows(path)]
    return suggest(stem, [*built_in(), *own, *families.FAMILIES, *ranks.RANKS])


def together(banks: list[Bank]) -> Bank:
    if not banks:
        raise ImgconvError("no kernel is named. `imgconv kernels` lists them.")
    if len(banks) == 1:
        return banks[0]
    for bank in banks:
        if bank.combine:
            parts = ",".join(kernel.name for kernel in bank.kernels)
            raise ImgconvError(f"{bank.name} merges kernels of its own, so it cannot stand in a list. Use {parts}.")
    kernels = tuple(kernel for bank in banks for kernel in bank.kernels)
    if len({kernel.weights.shape[:-2] for kernel in kernels}) > 1:
        raise ImgconvError("these kernels take unlike numbers of channels. Apply them one at a time.")
    files = tuple(path for bank in banks for path in bank.files)
    name, refusal = ",".join(bank.name for bank in banks), max(bank.refusal for bank in banks)
    return Bank(kernels, name, None, all(bank.trained for bank in banks), files, refusal=refusal)
