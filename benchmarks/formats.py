"""Video, GeoTIFF, FITS and stacks, each beside the program or script that one would otherwise use."""

import sys

import numpy as np
import rasterio
import tifffile
from astropy.io import fits
from measure import HERE, IMGCONV, heading, machine, made, photo, race, row, wanted

FFMPEG = "ffmpeg -v error -f image2pipe -c:v {0} -i - -vf convolution={1}:{1}:{1} -f image2pipe -c:v {0} -"
SHARPEN = "'0 -1 0 -1 5 -1 0 -1 0'"
SCRIPT = f"{sys.executable} {HERE / 'formats_peer.py'}"


def heights(side):
    return np.asarray(photo(side, side).convert("L"), np.int16) * 9


def video(format):
    def write(path):
        wide = photo(1400, 720)
        with path.open("wb") as file:
            for left in range(100):
                wide.crop((left, 0, left + 1280, 720)).save(file, format, compress_level=1)

    return made(f"video.{format}", write)


def terrain(side):
    def write(path):
        pixels = heights(side)
        pixels[pixels < 90] = -9999
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6), "nodata": -9999}
        with rasterio.open(path, "w", width=side, height=side, count=1, dtype="int16", **place) as dataset:
            dataset.write(pixels, 1)

    return made(f"terrain{side}.tif", write)


def sky(side):
    return made(f"sky{side}.fits", lambda path: fits.writeto(path, heights(side).astype(np.float32)))


def stack():
    def write(path):
        planes = heights(5120).astype(np.uint16).reshape(200, 2, 256, 256)
        tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "ZCYX"})

    return made("stack.tif", write)


def jobs():
    for format in ("ppm", "png"):
        feed = f"cat {video(format)} | "
        ours = f"{feed}{IMGCONV} apply sharpen -f {format} | cat"
        yield f"sharpen, 100 {format.upper()}s of 720p, piped", ours, f"{feed}{FFMPEG.format(format, SHARPEN)} | cat"
    for side in (1000, 6000):
        ours = f"{IMGCONV} pool -m mean --nan ignore {terrain(side)} -o out/a.tif"
        yield f"mean pool, GeoTIFF of {side}x{side}", ours, f"{SCRIPT} terrain {terrain(side)} out/a.tif"
    for side in (1000, 6000):
        ours = f"{IMGCONV} apply gaussian:2 {sky(side)} -o out/a.fits"
        yield f"Gaussian, FITS of {side}x{side}", ours, f"{SCRIPT} sky {sky(side)} out/a.fits"
    ours = f"{IMGCONV} apply gaussian:2 {stack()} -o out/a.tif"
    yield "Gaussian, ImageJ stack of 400 planes", ours, f"{SCRIPT} stack {stack()} out/a.tif"


def main():
    print(machine())
    heading("Job", "imgconv", "The other", "Ratio")
    for name, *commands in jobs():
        if wanted(name):
            ours, theirs = race(dict(enumerate(commands)), 9).values()
            row(name, ours, theirs, theirs / ours)


if __name__ == "__main__":
    main()
