"""The Python API in memory, 8-bit in and out, beside OpenCV, SciPy and scikit-image: python benchmarks/arrays.py"""

from functools import partial

import cv2
import numpy as np
import peer
from measure import calls, geometric_mean, heading, machine, photo, row, seconds, wanted
from scipy import ndimage
from skimage.measure import block_reduce

import imgconv

IMAGE = np.array(photo(5472, 3648))
ours = partial(imgconv.apply, dtype=np.uint8)


def dense(side):
    weights = np.random.default_rng(side).random((side, side))
    return weights / weights.sum()


def by_weights(weights, stride=1):
    return (
        lambda image: ours(image, weights, stride=stride),
        lambda image: (peer.every_other if stride == 2 else np.asarray)(peer.correlate(image, weights)),
        lambda image: ndimage.correlate(image, weights[:, :, None], mode="nearest")[::stride, ::stride],
    )


def by_sigma(sigma):
    return (
        lambda image: ours(image, f"gaussian:{sigma}"),
        lambda image: peer.gaussian(image, sigma),
        lambda image: ndimage.gaussian_filter(image, (sigma, sigma, 0), mode="nearest", truncate=3),
    )


FILTERS = {
    "3x3 sharpen": by_weights(peer.SHARPEN),
    **{f"dense {side}x{side}": by_weights(dense(side)) for side in (5, 9, 31)},
    **{f"Gaussian, sigma {sigma}": by_sigma(sigma) for sigma in (2, 8, 25)},
    "box 51": (
        lambda image: ours(image, "box:51"),
        lambda image: cv2.blur(image, (51, 51), borderType=cv2.BORDER_REPLICATE),
        lambda image: ndimage.uniform_filter(image, (51, 51, 1), mode="nearest"),
    ),
    "3x3 sharpen, stride 2": by_weights(peer.SHARPEN, stride=2),
}
POOLS = {
    "2x2 max pool": (imgconv.pool, peer.max_pool, lambda image: block_reduce(image, (2, 2, 1), np.max)),
    "2x2 mean pool": (
        lambda image: imgconv.pool(image, mode="mean", dtype=np.uint8),
        lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        lambda image: block_reduce(image, (2, 2, 1), np.mean),
    ),
}


def main():
    print(machine())
    heading("Job", "imgconv, ms", "OpenCV, ms", "SciPy or scikit-image, ms", "× OpenCV", "× SciPy or scikit-image")
    for title, cases in (("filters", FILTERS), ("pooling", POOLS)):
        ratios = []
        for name, (first, second, third) in cases.items():
            if wanted(name):
                times = [each * 1000 for each in calls(partial(first, IMAGE), partial(second, IMAGE), rounds=21)]
                # An eighth of the rows, since the whole would take up to a minute.
                times.append(seconds(partial(third, IMAGE[: len(IMAGE) // 8])) * 8000)
                ratios.append([other / times[0] for other in times[1:]])
                row(name, *(round(each, 1) if each < 100 else round(each) for each in times), *ratios[-1])
        if ratios:
            row(f"Geometric mean, {title}", "", "", "", *map(geometric_mean, zip(*ratios)))
    digit = IMAGE[:28, :28, 0].copy()
    heading("One call on 28x28", "Microseconds")
    for name, call in {
        "sharpen, by name": lambda: imgconv.apply(digit, "sharpen"),
        "sharpen, as an array, to 8 bits": lambda: ours(digit, peer.SHARPEN),
        "2x2 max pool": lambda: imgconv.pool(digit, size=2),
    }.items():
        row(name, round(calls(call, rounds=5000)[0] * 1e6))


if __name__ == "__main__":
    main()
