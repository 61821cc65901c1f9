"""A folder for the web, a selection, a median and a measured kernel: as commands, and in memory."""

import cv2
import numpy as np
import tifffile
from measure import IMGCONV, WORK, calls, folder, heading, large, machine, made, photo, race, row, small, wanted
from PIL import Image

import imgconv
from imgconv.language import families

EACH = "ls {0} | xargs -P $(nproc) -I NAME sh -c '{1}'"


def matrix(name, weights):
    header = f"{weights.shape[1]} {weights.shape[0]} 1 0"
    return made(name, lambda path: np.savetxt(path, weights, header=header, comments=""))


def web(photos, side, longest):
    unsharp = matrix("unsharp.mat", families.make("unsharp:0.8").weights)
    resize = f"vips resize {photos}/NAME out/NAME.v {side / longest}"
    return {
        "imgconv": f"{IMGCONV} run 'fit {side} | apply unsharp:0.8' {photos} -d out",
        "vips resize, conv": EACH.format(photos, f"{resize} && vips conv out/NAME.v out/NAME[Q=92] {unsharp}"),
        "vipsthumbnail": EACH.format(photos, f"vipsthumbnail {photos}/NAME -s {side} -o {WORK}/out/NAME[Q=92]"),
    }


def commands():
    yield "web: 12 photos of 20 MP to 1600", web(folder("cameras", 12, large()), 1600, 5472)
    yield "web: 100 photos of 0.6 MP to 400", web(folder("phones", 100, small()), 400, 960)
    region = f"{IMGCONV} apply gaussian:12 {large()} --region 200x200+340+80 -o out/a.jpg"
    yield (
        "region of 200x200 in 20 MP",
        {"imgconv": region, "identity": f"{IMGCONV} apply identity {large()} -o out/a.jpg"},
    )
    median = f"{IMGCONV} apply median:3 {large()} -o out/a.jpg"
    yield "median:3, 20 MP", {"imgconv": median, "vips rank": f"vips rank {large()} out/a.jpg[Q=92] 3 3 4"}
    weights = np.rint(families.make("gabor:2.5").weights.clip(0) * 1e5).astype(np.uint16)
    psf, numbers = (
        made("psf.tif", lambda path: tifffile.imwrite(path, weights)),
        matrix("psf.mat", weights / weights.sum()),
    )
    scan = made("scan.tif", lambda path: tifffile.imwrite(path, np.asarray(photo(4000, 4000).convert("L"), "u2") * 16))
    ours = f"{IMGCONV} apply {psf} {scan} --normalize -o out/a.tif"
    yield "psf of 17x17, 16 MP TIFF", {"imgconv": ours, "vips conv": f"vips conv {scan} out/a.tif {numbers}"}


def in_memory(width, height):
    picture = photo(width, height)
    pixels, size = np.asarray(picture), (width * 3 // 10, round(height * 0.3))
    mask = np.asarray(Image.radial_gradient("L").resize(picture.size))
    shares = mask / np.float32(255)

    def blended():
        return cv2.blendLinear(cv2.GaussianBlur(pixels, (13, 13), 2), pixels, shares, 1 - shares)

    yield (
        "fit to 30%",
        "Pillow",
        lambda: imgconv.run(pixels, f"fit {size[0]}", dtype=np.uint8),
        lambda: picture.resize(size, Image.LANCZOS),
    )
    yield (
        "gaussian:2 through a mask",
        "OpenCV",
        lambda: imgconv.apply(pixels, "gaussian:2", mask=mask, dtype=np.uint8),
        blended,
    )


def main():
    print(machine())
    heading("Job", "imgconv, s", "Beside", "s", "Ratio")
    for name, contestants in commands():
        if wanted(name):
            times = race(contestants, 15)
            ours = times.pop("imgconv")
            for other, theirs in times.items():
                row(name, ours, other, theirs, theirs / ours)
    heading("In memory", "imgconv, ms", "Beside", "ms", "Ratio")
    for width, height in ((640, 480), (5470, 3650)):
        for name, other, *functions in in_memory(width, height):
            if wanted(name):
                ours, theirs = calls(*functions, rounds=9)
                row(f"{name}, {width}x{height}", ours * 1000, other, theirs * 1000, theirs / ours)


if __name__ == "__main__":
    main()
