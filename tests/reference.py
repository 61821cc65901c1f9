"""Convolution and pooling in plain loops: slow, and obviously right. Nothing here comes from imgconv."""

import math

import numpy as np


def _place(index, length, border):
    while not 0 <= index < length:
        if border == "zero":
            return None
        if border == "extend" or length == 1:
            index = min(max(index, 0), length - 1)
        elif border == "wrap":
            index += length if index < 0 else -length
        elif border == "mirror":
            index = -index - 1 if index < 0 else 2 * length - 1 - index
        else:
            index = -index if index < 0 else 2 * length - 2 - index
    return index


def _padding(padding, length, size, stride, dilation):
    reach = (size - 1) * dilation
    if padding == "same":
        return (size - 1) // 2 * dilation, size // 2 * dilation
    if padding == "tf":
        total = max((math.ceil(length / stride) - 1) * stride + reach + 1 - length, 0)
        return total // 2, total - total // 2
    return ({"valid": 0, "full": reach}.get(padding, padding),) * 2


def correlate(image, weights, stride=(1, 1), dilation=(1, 1), padding="same", border="extend"):
    """`image` is (H, W, C); stride and dilation are (x, y). Returns None if the kernel does not fit."""
    height, width, channels = image.shape
    image = image.astype(float)
    top, bottom = _padding(padding, height, len(weights), stride[1], dilation[1])
    left, right = _padding(padding, width, len(weights[0]), stride[0], dilation[0])
    rows = range(-top, height + bottom - (len(weights) - 1) * dilation[1], stride[1])
    columns = range(-left, width + right - (len(weights[0]) - 1) * dilation[0], stride[0])
    result = np.zeros((len(rows), len(columns), channels))
    for row, y in enumerate(rows):
        for column, x in enumerate(columns):
            for (down, across), weight in np.ndenumerate(weights):
                at = _place(y + down * dilation[1], height, border), _place(x + across * dilation[0], width, border)
                if weight and None not in at:
                    with np.errstate(invalid="ignore"):
                        result[row, column] += weight * image[at]
    return result if result.size else None


def _starts(length, size, stride, padding, keep):
    starts = []
    for start in range(-padding, length, stride):
        if start + size <= length + padding or keep:
            starts.append(start)
        if start + size >= length + padding:
            break
    return starts


def pool(image, size, stride, mode, padding=0, keep=True, ignore_nan=False):
    height, width, channels = image.shape
    rows, columns = (
        _starts(height, size[1], stride[1], padding, keep),
        _starts(width, size[0], stride[0], padding, keep),
    )
    result = np.zeros((len(rows), len(columns), channels))
    for row, column, channel in np.ndindex(result.shape):
        y, x = rows[row], columns[column]
        cells = image[max(y, 0) : y + size[1], max(x, 0) : x + size[0], channel].astype(float).ravel()
        used = cells[~np.isnan(cells)] if ignore_nan else cells
        value = getattr(np, mode)(used) if used.size else np.nan
        result[row, column, channel] = value * cells.size / used.size if mode == "sum" and used.size else value
    return result if result.size else None
