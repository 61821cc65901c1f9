"""Every kind of input and job as a whole command, by time per pixel: python benchmarks/cliffs.py [WORD...]"""

import numpy as np
import tifffile
from measure import IMGCONV, camera, heading, machine, made, photo, race, row, wanted
from PIL import Image

import imgconv

SIZE = (3000, 2000)
PIXELS = SIZE[0] * SIZE[1]


def prepare():
    picture = photo(*SIZE)
    rgb, gray = np.array(picture), np.array(picture.convert("L"))
    rng = np.random.default_rng(3)
    alpha = np.clip(gray[::-1].astype(int) * 4 - 300, 0, 255).astype(np.uint8)
    arrays = {
        "rgb": rgb,
        "gray": gray,
        "deep": rgb * np.uint16(257),
        "nan": np.where(rng.random(gray.shape) < 0.01, np.nan, gray / 255).astype(np.float32),
        "wide": rgb.reshape(4, -1, 3),
        "tall": rgb.reshape(-1, 4, 3),
        "signal": gray.ravel(),
        "many": rng.random((250, 250, 96), np.float32),
    }
    for name, array in arrays.items():
        made(f"{name}.npy", lambda path, array=array: np.save(path, array))
    made("rgba.tif", lambda path: tifffile.imwrite(path, np.dstack([rgb, alpha]), extrasamples=["unassalpha"]))
    made("stack.tif", lambda path: tifffile.imwrite(path, gray.reshape(600, 100, 100), photometric="minisblack"))
    camera("photo.jpg", *SIZE)
    (turned := Image.Exif())[0x112] = 6
    made("turned.jpg", lambda path: picture.save(path, quality=92, subsampling=0, exif=turned))
    made("cmyk.jpg", lambda path: picture.convert("CMYK").save(path, quality=92))
    frames = [picture.crop((8 * index, 0, 8 * index + 400, 300)) for index in range(50)]
    for suffix in ("gif", "png", "webp"):
        made(f"film.{suffix}", lambda path: frames[0].save(path, save_all=True, append_images=frames[1:], duration=40))
    made("whole.txt", lambda path: np.savetxt(path, gray, "%d"))
    made("floats.csv", lambda path: np.savetxt(path, gray / 7, "%.6g", ","))
    made("embossed.npy", lambda path: np.save(path, imgconv.apply(rgb, "emboss", dtype=np.uint8)))


def into_pixels(steps, source, depth=8):
    return f"{steps} {source} -o out/out.npy" + f" --depth {depth}" * bool(depth)


JOBS = {
    **{
        f"{kernel}, {name}": into_pixels(f"apply {kernel}", *source)
        for kernel in ("sharpen", "gaussian:3")
        for name, source in {
            "RGB": ("rgb.npy",),
            "gray": ("gray.npy",),
            "RGBA": ("rgba.tif",),
            "16-bit": ("deep.npy", 16),
            "floats with NaN": ("nan.npy", None),
            "--nan ignore": ("nan.npy --nan ignore", None),
            "--linear": ("rgb.npy --linear",),
            "--dilation 8": ("rgb.npy --dilation 8",),
            "--channels r": ("rgb.npy --channels r",),
            "--border wrap": ("rgb.npy --border wrap",),
            "4 rows": ("wide.npy",),
            "4 columns": ("tall.npy",),
            "1-D signal": ("signal.npy",),
            "96 channels": ("many.npy", None),
        }.items()
    },
    "sobel": into_pixels("apply sobel", "rgb.npy"),
    "disk 101": into_pixels("apply disk:101", "rgb.npy"),
    **{
        f"{mode} pool {size}, stride {stride}, {name}": into_pixels(f"pool -m {mode} --size {size} -s {stride}", source)
        for mode, size, stride in [("max", 31, 1), ("mean", 31, 1), ("mean", 2, 2), ("median", 2, 2), ("median", 3, 1)]
        for name, source in (("RGB", "rgb.npy"), ("RGBA", "rgba.tif"))
    },
    **{
        f"median pool {size}, stride 1": into_pixels(f"pool -m median --size {size} -s 1", "rgb.npy")
        for size in (5, 9, 21)
    },
    "median pool 5, floats with NaN": into_pixels("pool -m median --size 5 -s 1 --nan ignore", "nan.npy", None),
    "global mean": "pool -m mean --size global rgb.npy -o out/out.txt",
    "global median": "pool -m median --size global rgb.npy -o out/out.txt",
    "JPEG": "apply sharpen photo.jpg -o out/out.jpg",
    "JPEG, rotated": "apply sharpen turned.jpg -o out/out.jpg",
    "JPEG, CMYK": "apply sharpen cmyk.jpg -o out/out.jpg",
    "JPEG, --range stretch": "apply sobel-x photo.jpg --range stretch -o out/out.jpg",
    "JPEG, --range signed": "apply sobel-x photo.jpg --range signed -o out/out.jpg",
    "600 TIFF pages": "apply sharpen stack.tif -o out/out.tif",
    **{f"animation, {each}": f"apply sharpen film.{each} -o out/out.{each}" for each in ("gif", "png", "webp")},
    "text, whole numbers": "apply sharpen whole.txt -o out/out.txt",
    "text, floats": "apply blur floats.csv -o out/out.csv",
    "sheet of five": "apply sharpen,blur,edge-enhance,edge-detect,emboss photo.jpg -o out/out.jpg",
    "learn 3x3": "learn rgb.npy embossed.npy",
    "learn 9x9": "learn rgb.npy embossed.npy --size 9",
    "explain --at": "explain 'apply gaussian:2 | pool | apply sharpen' photo.jpg --at 700,500",
    "explain, page": "explain 'apply sharpen | pool' photo.jpg -o out/out.html",
    "show": "show photo.jpg",
}


def main():
    prepare()
    print(machine())
    print(f"Each input has {PIXELS:,} pixels. The time of a job on two numbers is taken off the time per pixel.")
    heading("Job", "Seconds", "Nanoseconds per pixel")
    for name, arguments in JOBS.items():
        if wanted(name):
            start, time = race({0: f"echo 1 2 | {IMGCONV} apply sharpen -o -", 1: f"{IMGCONV} {arguments}"}, 5).values()
            row(name, time, round((time - start) / PIXELS * 1e9))


if __name__ == "__main__":
    main()
