"""The wide list: everyday jobs in memory, beside OpenCV: python benchmarks/wide.py [WORD...]

Each gives the type that it takes. The two results are compared first, away from the edge, where the rules differ.
"""

from functools import partial

import cv2
import numpy as np
import peer
from measure import calls, geometric_mean, heading, machine, photo, row, wanted

import imgconv

EDGE = {"borderType": cv2.BORDER_REPLICATE}
RGB = np.array(photo(3264, 2448))
GRAY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
IMAGES = {
    "": RGB,
    "gray": GRAY,
    "16-bit gray": GRAY.astype(np.uint16) * 200 + np.random.default_rng(1).integers(0, 200, GRAY.shape, np.uint16),
    "float gray": GRAY / np.float32(255),
    "224x224": RGB[:224, :224].copy(),
    "720p": RGB[:720, :1280].copy(),
}


def dense(side):
    weights = np.random.default_rng(side).random((side, side))
    return weights / weights.sum()


def applying(kernel, **options):
    return lambda image: imgconv.apply(image, kernel, dtype=image.dtype, **options)


def pooling(**options):
    return lambda image: imgconv.pool(image, dtype=image.dtype, **options)


def by_weights(weights):
    return applying(weights), partial(peer.correlate, weights=weights)


def gaussian(sigma):
    return applying(f"gaussian:{sigma}"), partial(peer.gaussian, sigma=sigma)


def median(side):
    return applying(f"median:{side}"), partial(cv2.medianBlur, ksize=side)


def mean(side):
    shrink = partial(cv2.resize, dsize=None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
    return pooling(size=side, mode="mean"), shrink


def box(side):
    return applying("blur" if side == 3 else f"box:{side}"), partial(cv2.blur, ksize=(side, side), **EDGE)


def extreme(name, side):
    return applying(f"{name}:{side}"), partial(getattr(cv2, name), kernel=np.ones((side, side), np.uint8))


def unsharp(image):
    return cv2.addWeighted(image, 2, peer.gaussian(image, 2), -1, 0)


def sobel(image):
    gradients = (cv2.Sobel(image, cv2.CV_32F, *order, **EDGE) for order in ((1, 0), (0, 1)))
    return cv2.convertScaleAbs(cv2.magnitude(*gradients))


SHARPEN = applying("sharpen"), partial(peer.correlate, weights=peer.SHARPEN)
JOBS = [
    *((f"median {side}x{side}", kind, median(side)) for side in (3, 5) for kind in ("", "16-bit gray", "float gray")),
    *(("2x2 mean", kind, mean(2)) for kind in ("", "gray")),
    ("4x4 mean", "", mean(4)),
    ("2x2 max", "", (pooling(), peer.max_pool)),
    ("15x15 minimum", "", extreme("erode", 15)),
    ("3x3 maximum", "gray", extreme("dilate", 3)),
    ("unsharp:2", "", (applying("unsharp:2"), unsharp)),
    *((f"gaussian:{sigma}", "", gaussian(sigma)) for sigma in (1, 2, 8, 25)),
    *(("gaussian:2", kind, gaussian(2)) for kind in ("16-bit gray", "float gray", "224x224", "720p")),
    ("blur", "", box(3)),
    ("box:51", "", box(51)),
    *(("sharpen", kind, SHARPEN) for kind in ("", "16-bit gray", "224x224", "720p")),
    ("sobel", "gray", (applying("sobel"), sobel)),
    ("dense 5x5", "float gray", by_weights(dense(5))),
    *((f"dense {side}x{side}", "", by_weights(dense(side))) for side in (5, 9, 31)),
]


def main():
    print(machine())
    heading("Job", "imgconv, ms", "OpenCV, ms", "× OpenCV")
    ratios = []
    for job, kind, functions in JOBS:
        name, image = ", ".join(filter(None, (job, kind))), IMAGES[kind]
        if not wanted(name):
            continue
        ours, theirs = (function(image)[20:-20, 20:-20].astype(float) for function in functions)
        # OpenCV rounds its weights to 8 bits, and so is up to three levels off.
        assert np.abs(ours - theirs).max() <= (1e-5 if image.dtype.kind == "f" else 3), name
        rounds = 21 if image.size > 10**6 else 201
        ours, theirs = (1000 * each for each in calls(*(partial(each, image) for each in functions), rounds=rounds))
        ratios.append(theirs / ours)
        row(name, ours, theirs, ratios[-1])
    row("Geometric mean", "", "", geometric_mean(ratios))


if __name__ == "__main__":
    main()
