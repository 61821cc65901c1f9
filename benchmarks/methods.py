"""How well the chooser's costs fit: python benchmarks/methods.py [WORD...]

Forces each method in turn, on one thread, on other pixels and kernels than the other benchmarks use. A cell is
the measured and then the estimated nanoseconds per value.
"""

from functools import partial

import numpy as np
from measure import calls, geometric_mean, heading, machine, photo, row, wanted

import imgconv
from imgconv.compute import correlate
from imgconv.compute.bounds import stored
from imgconv.compute.methods import reducer
from imgconv.compute.methods.pool_method import PoolProblem
from imgconv.compute.threads import Threads, using
from imgconv.core.window import Axis, Window
from imgconv.steps import plan

METHODS = correlate.METHODS
RNG = np.random.default_rng(99)
RGB = np.array(photo(4000, 3000))[1500:2700, 1700:3700]
IMAGES = {"8-bit": RGB, "16-bit gray": RGB.reshape(2400, -1) * np.uint16(257), "float64": RGB[:800] / 255}
KERNELS = {
    **{name: (name, {}) for name in ("emboss", "outline", "scharr-x", "sobel", "box:4", "box:13", "box:90")},
    **{name: (name, {}) for name in ("gaussian:0.6", "gaussian:3.5", "gaussian:60", "dog:2:3", "log:3", "unsharp:3")},
    **{name: (name, {}) for name in ("disk:11", "disk:41", "motion:21:angle=30", "gabor:3:angle=20")},
    **{f"whole {side}": (RNG.integers(-3, 4, (side, side)), {}) for side in (4, 6, 10)},
    **{f"dense {side}": (RNG.normal(0, 1 / side, (side, side)), {}) for side in (2, 3, 6, 11, 13, 15, 19, 45)},
    "dense 6, stride 3": (RNG.normal(0, 0.2, (6, 6)), {"stride": 3}),
    "dense 21, stride 4": (RNG.normal(0, 0.05, (21, 21)), {"stride": 4}),
    "dense 4, dilation 6": (RNG.normal(0, 0.2, (4, 4)), {"dilation": 6}),
    "12 of 4x4": (RNG.normal(0, 0.2, (12, 4, 4)), {}),
}


def forced(method, image, kernel, options):
    """Return a method's measured and estimated cost; None where it does not apply, or is far behind."""
    costs = []

    class Forced(method):
        def __init__(self, *arguments):
            correlate.METHODS = METHODS  # for the parts of a method
            super().__init__(*arguments)
            costs.append(super().total_cost)

        @property
        def total_cost(self):
            return 0 if super().total_cost < 100 else super().total_cost

    correlate.METHODS = (Forced, *METHODS)
    plan.program.cache_clear()
    plan._stage.cache_clear()
    size = imgconv.apply(image, kernel, dtype=image.dtype, **options).size
    if not costs[0] < 100:
        return None
    return calls(lambda: imgconv.apply(image, kernel, dtype=image.dtype, **options), rounds=3)[0] * 1e9 / size, costs[0]


def pooling():
    """The same for medians."""
    methods, cheapest = reducer.methods_for("median"), reducer.cheapest
    heading("Median", *(method.__name__ for method in methods), "Chosen, over the best")
    for kind, whole in IMAGES.items():
        image = whole[:300, :1000]
        for side, stride in ((3, 1), (7, 1), (11, 1), (15, 1), (21, 1), (2, 2), (5, 5), (9, 9)):
            if not wanted(f"{kind}, median {side}"):
                continue
            pool = partial(imgconv.pool, image, size=side, stride=stride, mode="median", partial="drop")
            height, width, channels = np.atleast_3d(image).shape
            window = Window(Axis(height, side, stride), Axis(width, side, stride))
            problem, costs = PoolProblem("median", window, channels, stored(image.dtype)), []
            for reducer.cheapest in methods:
                estimate = reducer.cheapest(problem).cost
                with using(Threads(1)):
                    costs.append((calls(pool, rounds=1)[0] * 1e9 / pool().size, estimate) if estimate < 3000 else None)
            known = list(filter(None, costs))
            if known:
                loss = min(known, key=lambda each: each[1])[0] / min(known)[0]
                cells = ("{:.0f} / {:.0f}".format(*each) if each else "" for each in costs)
                row(f"{kind}, {side}x{side}, stride {stride}", *cells, loss)
    reducer.cheapest = cheapest


def main():
    print(machine())
    pooling()
    heading("Job", *(method.__name__ for method in METHODS), "Chosen, over the best")
    losses = []
    for kind, image in IMAGES.items():
        for name, (kernel, options) in KERNELS.items():
            if wanted(f"{kind}, {name}"):
                with using(Threads(1)):
                    costs = [forced(method, image, kernel, options) for method in METHODS]
                known = [each for each in costs if each]
                if not known:
                    continue
                losses.append(min(known, key=lambda each: each[1])[0] / min(known)[0])
                row(f"{kind}, {name}", *("{:.1f} / {:.1f}".format(*each) if each else "" for each in costs), losses[-1])
    if losses:
        print(
            f"\nThe chosen method takes {geometric_mean(losses):.2f} times as long as the best;",
            f"at worst {max(losses):.2f}.",
        )


if __name__ == "__main__":
    main()
