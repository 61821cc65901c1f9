"""Correlation by FFTs of overlapping blocks, whose cost hardly grows with the kernel."""

import math
from functools import cached_property

import numpy as np

from imgconv.compute.arrays import planes
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.method import Method, Problem
from imgconv.core.layout import FLOAT32, FLOAT64, Array
from imgconv.core.window import Axis

# Transforms are off by about a millionth of the largest possible sum in float32. Below these, rounding mends that.
EXACT_BELOW = {FLOAT32: 2**18, FLOAT64: 2**45}
_LENGTHS = sorted({2**twos * odd for twos in range(15) for odd in (1, 3, 5, 9, 15)})
_MAX_SPECTRA_BYTES = 2**28


def _blocks(axis: Axis, multiple: int) -> tuple[int, int, float]:
    """Choose a transform length. Return it, the outputs of one block, and the work per output."""
    choices = []
    ideal = max(min(axis.outputs / 3, 512), 128, 3 * axis.extent)  # small frames too should give each thread blocks
    for length in _LENGTHS:
        outputs = axis.fitting(length)
        if outputs >= 1:
            if multiple <= outputs < axis.outputs:
                outputs -= outputs % multiple  # so that encoders' strips do not cut blocks
            work = math.ceil(axis.outputs / outputs) * length / axis.outputs
            awkward = 1 + 0.15 * abs(math.log2(length / ideal)) + (0.05 if length.bit_count() > 1 else 0)
            choices.append((work * awkward, length, outputs, work))
    return min(choices, default=(0, 0, 0, math.inf))[1:]


class Fourier(Method):
    spreads_error = True

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        fits = sums.peak < EXACT_BELOW[FLOAT32] if sums.whole else not problem.needs_local_error
        narrow = sums.dtype == FLOAT32 and fits
        self.dtype = FLOAT32 if narrow else FLOAT64
        if not narrow and not sums.whole:
            self.bounds = sums._replace(dtype=FLOAT64)
        (height, rows, down), (width, columns, across) = _blocks(problem.window.y, 32), _blocks(problem.window.x, 1)
        self.shape, self.unit = (height, width), (rows, columns)
        kernels, inputs = problem.weights.shape[:2]
        spectra = kernels * inputs * height * width * self.dtype.itemsize
        if (sums.whole and sums.peak >= EXACT_BELOW[FLOAT64]) or (kernels > 1 and spectra > _MAX_SPECTRA_BYTES):
            return
        per_cell = (2.6 * (inputs / kernels + 1) + 0.3 * inputs) * (1 if narrow else 1.7)
        setup = 12 * kernels * inputs * height * width / problem.work
        self.cost = down * across * per_cell + setup + self.overhead(40 * problem.out_channels)

    @cached_property
    def _norms(self) -> tuple[float, float]:
        """Return the largest sum of a kernel's sizes, and the largest root of the sum of its squares."""
        gain = self.problem.gain or 1
        return gain, gain * math.sqrt(np.square(self.problem.weights / gain).sum(axis=(1, 2, 3)).max())

    def noise(self, tile: Array, peak: float) -> float:
        gain, length = self._norms
        # Either bound holds, and the second is the smaller one for sparse data.
        count = np.count_nonzero(tile)
        return 2e-15 * peak * min(gain, math.sqrt(count) * length)

    @cached_property
    def spectra(self) -> Array:
        y, x = self.problem.window
        spread = np.zeros((*self.problem.weights.shape[:2], y.extent, x.extent))
        spread[:, :, :: y.dilation, :: x.dilation] = self.problem.weights
        return np.fft.rfft2(spread, self.shape).conj().astype(np.promote_types(self.dtype, np.complex64))

    def __call__(self, tile: Array) -> Array:
        y, x = window = self.problem.window
        rows, columns = window.fitting(tile.shape)
        maps = len(self.spectra) * (1 if self.problem.summed else tile.shape[2])
        result = planes((rows, columns, maps), self.bounds.dtype)
        for top in range(0, rows, self.unit[0]):
            for left in range(0, columns, self.unit[1]):
                block = tile[top * y.stride :, left * x.stride :][: self.shape[0], : self.shape[1]]
                self._correlate(block, result[top : top + self.unit[0], left : left + self.unit[1]])
        return result

    def _forward(self, plane: Array) -> Array:
        # Under any other `norm`, NumPy takes one of the two directions through float64.
        cells = np.empty((len(plane), self.shape[1]), self.dtype)
        cells[:, : plane.shape[1]] = np.ascontiguousarray(plane)  # picking and converting at once is slower
        cells[:, plane.shape[1] :] = 0
        spectrum = np.empty(self.spectra.shape[2:], self.spectra.dtype)
        np.fft.rfft(cells, axis=1, norm="ortho", out=spectrum[: len(plane)])
        spectrum[len(plane) :] = 0
        return np.fft.fft(spectrum, axis=0, norm="ortho", out=spectrum)

    def _back(self, product: Array, out: Array) -> None:
        y, x = self.problem.window
        wanted = np.fft.ifft(product, axis=0, norm="ortho", out=product)[:: y.stride][: len(out)]
        sums = np.fft.irfft(wanted, self.shape[1], axis=1, norm="ortho")[:, :: x.stride][:, : out.shape[1]]
        out[...] = np.rint(sums) if self.bounds.whole else sums

    def _correlate(self, block: Array, out: Array) -> None:
        channels = block.shape[2]
        if self.problem.summed:
            forward = [self._forward(block[:, :, channel]) for channel in range(channels)]
            for index, spectra in enumerate(self.spectra):
                product = forward[0] * spectra[0]
                for plane, spectrum in zip(forward[1:], spectra[1:]):
                    product += plane * spectrum
                self._back(product, out[:, :, index])
            return
        for channel in range(channels):
            plane = self._forward(block[:, :, channel])
            for index, spectra in enumerate(self.spectra):
                self._back(plane * spectra[0], out[:, :, index * channels + channel])
