"""What someone would write with OpenCV or PyTorch instead: python peer.py JOB INPUT OUTPUT [FILE]."""

import os
import sys

import cv2
import numpy as np

JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420]
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
EDGES = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32)


def correlate(image, weights):
    return cv2.filter2D(image, -1, weights, borderType=cv2.BORDER_REPLICATE)


def gaussian(image, sigma):
    return cv2.GaussianBlur(image, (6 * sigma + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)


def every_other(image):
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)


def max_pool(image):
    return every_other(cv2.dilate(image, np.ones((2, 2), np.uint8), anchor=(0, 0)))


def convert(change, source, target):
    cv2.imwrite(target, change(cv2.imread(source)), JPEG if target.endswith(".jpg") else [])


def main(job, source, target, extra=None):
    changes = {
        "sharpen": lambda image: correlate(image, SHARPEN),
        "dense": lambda image: correlate(image, np.loadtxt(extra)),
        "gaussian": lambda image: gaussian(image, 8),
        "pool": max_pool,
        "chain": lambda image: max_pool(correlate(image, EDGES)),
    }
    if job == "folder":
        from concurrent.futures import ThreadPoolExecutor

        cv2.setNumThreads(1)
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            for name in os.listdir(source):
                pool.submit(convert, changes["sharpen"], f"{source}/{name}", f"{target}/{name}")
    elif job == "match":
        print(cv2.minMaxLoc(cv2.matchTemplate(cv2.imread(source), cv2.imread(extra), cv2.TM_CCOEFF_NORMED)))
    elif job == "bank":
        import torch

        image = torch.from_numpy(cv2.imread(source, cv2.IMREAD_COLOR_RGB)).permute(2, 0, 1)[None].float()
        maps = torch.nn.functional.conv2d(image, torch.from_numpy(np.load(extra)), stride=2, padding=3)
        np.save(target, maps[0].permute(1, 2, 0).contiguous().numpy())
    else:
        convert(changes[job], source, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
