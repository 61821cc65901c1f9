"""Time and memory as jobs grow, and the size of PNG files: python benchmarks/scale.py [WORD...]

The gigapixel TIFF needs 1.1 GB in the work folder, and as much in IMGCONV_TMPDIR.
"""

from pathlib import Path

import numpy as np
import tifffile
from measure import IMGCONV, WORK, camera, copies, heading, machine, made, memory, photo, race, row, run, wanted
from PIL import Image, ImageDraw

import imgconv

CHAIN = "apply blur | pool --size 4"


def tiled(path, side):
    gray = np.array(photo(4096, 4096).convert("L"))
    corners = [(y % 4096, x % 4096) for y in range(0, side, 512) for x in range(0, side, 512)]
    tiles = (gray[y : y + 512, x : x + 512] for y, x in corners)
    tifffile.imwrite(path, tiles, shape=(side, side), dtype="u1", tile=(512, 512), compression="zstd")


def screenshot():
    """Draw flat panels with text on them."""
    picture = Image.new("RGB", (2560, 1440), "#f3f3f3")
    pen, lines = ImageDraw.Draw(picture), Path(__file__).read_text().splitlines()
    for left, paper, ink in [(20, "#1e1e2e", "#cdd6f4"), (870, "#ffffff", "#222222"), (1720, "#fdf6e3", "#268bd2")]:
        pen.rectangle((left, 40, left + 820, 1400), paper, "#888888")
        pen.multiline_text((left + 10, 50), "\n".join(lines[left // 100 :]), ink, font_size=15)
    return picture


def measured(name, arguments, pixels):
    run("true")  # which empties `out`
    time, resident, anonymous = memory(f"{IMGCONV} {arguments}")
    row(name, time, time / pixels * 1e9, round(resident), round(anonymous))


def main():
    print(machine())
    heading("Job", "Seconds", "Nanoseconds per pixel", "Resident MB", "Anonymous MB")
    for width, height in [(5472, 3648), (9500, 6300), (17300, 11560)]:
        if wanted(name := f"sharpen, JPEG of {width * height / 1e6:.0f} MP"):
            measured(name, f"apply sharpen {camera(f'{width}.jpg', width, height)} -o out/out.jpg", width * height)
    for count in (200, 2000):
        if wanted(name := f"sharpen, {count:,} JPEGs of 0.6 MP"):
            measured(name, f"apply sharpen {copies(count)} -d out", count * 960 * 640)
    if wanted(name := "blur and pool, tiled TIFF of 32768x32768"):
        source = made("giga.tif", lambda path: tiled(path, 32768))
        measured(name, f"run '{CHAIN}' {source} -o out/out.tif", 32768**2)
        expected = imgconv.run(tifffile.imread(WORK / source), CHAIN, dtype=np.uint8)
        assert np.array_equal(tifffile.imread(WORK / "out/out.tif"), expected)

    heading("PNG of", "Size beside Pillow's default", "Seconds", "With --compress small", "Seconds")
    for name, make in {"a photo": lambda: photo(5472, 3648), "a screenshot": screenshot}.items():
        if wanted(f"PNG of {name}"):
            source, cells = made(f"{name[2:]}.png", lambda path, make=make: make().save(path)), []
            for setting in ("fast", "small"):
                (time,) = race({0: f"{IMGCONV} apply identity {source} --compress {setting} -o ours.png"}, 3).values()
                cells += [(WORK / "ours.png").stat().st_size / (WORK / source).stat().st_size, time]
            row(name, *cells)


if __name__ == "__main__":
    main()
