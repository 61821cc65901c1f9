"""The Python API beside SciPy and scikit-image, and the time of one small call: python benchmarks/arrays.py"""

from functools import partial

import numpy as np
import peer
from measure import calls, geometric_mean, heading, machine, photo, row, wanted
from scipy import ndimage
from skimage.measure import block_reduce

import imgconv

IMAGE = np.array(photo(1632, 1224))
ours = partial(imgconv.apply, IMAGE, dtype=np.uint8)


def by_weights(weights):
    return partial(ours, weights), partial(ndimage.correlate, IMAGE, weights[:, :, None], mode="nearest")


JOBS = {
    "sharpen": by_weights(peer.SHARPEN),
    "dense 9x9": by_weights(np.random.default_rng(9).random((9, 9)) / 40),
    "gaussian:8": (partial(ours, "gaussian:8"), partial(ndimage.gaussian_filter, IMAGE, (8, 8, 0), truncate=3)),
    "box:51": (partial(ours, "box:51"), partial(ndimage.uniform_filter, IMAGE, (51, 51, 1))),
    "median:3": (partial(ours, "median:3"), partial(ndimage.median_filter, IMAGE, (3, 3, 1))),
    "2x2 max": (partial(imgconv.pool, IMAGE), partial(block_reduce, IMAGE, (2, 2, 1), np.max)),
}


def main():
    print(machine())
    heading("Job, 2 MP", "imgconv, ms", "SciPy or scikit-image, ms", "Ratio")
    ratios = []
    for name, functions in JOBS.items():
        if wanted(name):
            own, theirs = calls(*functions, rounds=9)
            ratios.append(theirs / own)
            row(name, own * 1000, theirs * 1000, ratios[-1])
    if ratios:
        row("Geometric mean", "", "", geometric_mean(ratios))
    digit = IMAGE[:28, :28, 0].copy()
    heading("One call on 28x28", "Microseconds")
    for name, call in {
        "sharpen, by name": lambda: imgconv.apply(digit, "sharpen"),
        "sharpen, as an array, to 8 bits": lambda: imgconv.apply(digit, peer.SHARPEN, dtype=np.uint8),
        "2x2 max pool": lambda: imgconv.pool(digit, size=2),
    }.items():
        row(name, round(calls(call, rounds=5000)[0] * 1e6))


if __name__ == "__main__":
    main()
