"""Whole commands beside libvips, ImageMagick and an OpenCV or PyTorch script: python benchmarks/commands.py [WORD...]

Needs `vips` and `magick` on the PATH. A full run also draws docs/images/speed.svg.
"""

import sys

import numpy as np
from measure import (
    HERE,
    IMGCONV,
    WORK,
    copies,
    geometric_mean,
    heading,
    large,
    machine,
    made,
    photo,
    race,
    row,
    run,
    small,
    wanted,
)
from PIL import Image

SCRIPT = f"{sys.executable} {HERE / 'peer.py'}"
VIPS_JPEG = "'vips.jpg[Q=92,subsample-mode=on]'"
MAGICK_JPEG = "-quality 92 -sampling-factor 2x2 magick.jpg"
SHARPEN = "3x3:0,-1,0,-1,5,-1,0,-1,0"


def kernel(name, weights):
    """Write weights as plain text, and as a libvips matrix."""
    made(f"{name}.txt", lambda path: np.savetxt(path, weights))
    made(f"{name}.mat", lambda path: np.savetxt(path, weights, header=f"{len(weights)} {len(weights)}", comments=""))


def prepare():
    rng = np.random.default_rng(1)
    large()
    small()
    made("large.png", lambda path: photo(5472, 3648).save(path))
    made("part.png", lambda path: Image.open(WORK / "small.jpg").crop((500, 300, 532, 332)).save(path))
    made("bank.npy", lambda path: np.save(path, rng.normal(0, 0.1, (64, 3, 7, 7)).astype(np.float32)))
    made("medium.webp", lambda path: photo(2736, 1824).save(path, quality=92))
    copies(200)
    kernel("sharpen", [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    kernel("edges", [[0, 1, 0], [1, -4, 1], [0, 1, 0]])
    for side in (7, 31):
        weights = rng.random((side, side))
        kernel(f"dense{side}", weights / weights.sum())


def filtering(ours, source, script, vips, magick=None, extra=""):
    suffix = source[-3:]
    return {
        "imgconv": f"{IMGCONV} {ours} {source} -o imgconv.{suffix}",
        "script": f"{SCRIPT} {script} {source} script.{suffix} {extra}",
        # libvips has a fast integer mode, which counts only where it is within one level of the right answer.
        **{
            f"vips {mode}": vips.format(source=source, target=VIPS_JPEG if suffix == "jpg" else "vips.png", mode=mode)
            for mode in (["integer", "float"] if "{mode}" in vips else ["exact"])
        },
        **(
            {"magick": f"magick {source} {magick} {MAGICK_JPEG if suffix == 'jpg' else 'magick.png'}"} if magick else {}
        ),
    }


def conv(name):
    return f"vips conv {{source}} {{target}} {name}.mat --precision {{mode}}"


POOL = "vips rank {0} rank.v 2 2 3 && vips subsample rank.v {{target}} 2 2"
JOBS = {
    "sharpen, JPEG": filtering(
        "apply sharpen", "large.jpg", "sharpen", conv("sharpen"), f"-morphology Correlate {SHARPEN}"
    ),
    "sharpen, PNG": filtering(
        "apply sharpen", "large.png", "sharpen", conv("sharpen"), f"-morphology Correlate {SHARPEN}"
    ),
    "sharpen, 0.6 MP JPEG": filtering(
        "apply sharpen", "small.jpg", "sharpen", conv("sharpen"), f"-morphology Correlate {SHARPEN}"
    ),
    "dense 7x7": filtering("apply dense7.txt", "large.jpg", "dense", conv("dense7"), extra="dense7.txt"),
    "dense 31x31": filtering("apply dense31.txt", "large.jpg", "dense", conv("dense31"), extra="dense31.txt"),
    "Gaussian, sigma 8": filtering(
        "apply gaussian:8",
        "large.jpg",
        "gaussian",
        "vips gaussblur {source} {target} 8 --min-ampl 0.011 --precision {mode}",
    ),
    "2x2 max pool": filtering("pool", "large.jpg", "pool", POOL.format("large.jpg")),
    "edge-detect, relu, pool": filtering(
        "run 'apply edge-detect | relu | pool'",
        "large.jpg",
        "chain",
        "vips conv {source} conv.v edges.mat --precision integer && " + POOL.format("conv.v"),
    ),
    "200 JPEGs of 0.6 MP": {
        "imgconv": f"{IMGCONV} apply sharpen 200 -d out",
        "script": f"{SCRIPT} folder 200 out",
        "vips exact": "ls 200 | xargs -P2 -I@ "
        + conv("sharpen").format(source="200/@", target=VIPS_JPEG.replace("vips.jpg", "out/@"), mode="integer"),
    },
    "match 32x32 in 0.6 MP": {
        "imgconv": f"{IMGCONV} match part.png small.jpg",
        "script": f"{SCRIPT} match small.jpg - part.png",
        "vips exact": "vips spcor small.jpg part.png scores.v",
    },
    "bank of 64x3x7x7, stride 2, 0.6 MP": {
        "imgconv": f"{IMGCONV} apply bank.npy small.jpg --stride 2 --padding 3 -o imgconv.npy",
        "script": f"{SCRIPT} bank small.jpg script.npy bank.npy",
    },
}
FLOOR = f"{sys.executable} {HERE / 'floor.py'}"
PAIRS = {
    "sharpen, against the floor": (f"{IMGCONV} apply sharpen large.jpg -o imgconv.jpg", f"{FLOOR} large.jpg floor.jpg"),
    "sharpen, 0.6 MP, against the floor": (
        f"{IMGCONV} apply sharpen small.jpg -o imgconv.jpg",
        f"{FLOOR} small.jpg floor.jpg",
    ),
    "median:3, against the floor": (
        f"{IMGCONV} apply median:3 large.jpg -o imgconv.jpg",
        f"{FLOOR} large.jpg floor.jpg",
    ),
    **{
        f"the README's pipeline, against two piped libvips commands at PNG level {level}": (
            f"{IMGCONV} apply sharpen large.jpg | {IMGCONV} pool --size 2 --stride 2 > imgconv.png",
            "vips conv large.jpg .ppm sharpen.mat --precision integer"
            f" | vips shrink stdin 'vips.png[compression={level}]' 2 2",
        )
        for level in (6, 1)
    },
    "sharpen, 5 MP WebP, against libvips": (
        f"{IMGCONV} apply sharpen medium.webp -o imgconv.webp",
        "vips conv medium.webp 'vips.webp[Q=92]' sharpen.mat --precision integer",
    ),
    "match 32x32 in 20 MP, against OpenCV": (
        f"{IMGCONV} match part.png large.jpg",
        f"{SCRIPT} match large.jpg - part.png",
    ),
    "a chain, against its steps through pipes": (
        f"{IMGCONV} run 'apply edge-detect | relu | pool' large.jpg -o imgconv.jpg",
        f"{IMGCONV} apply edge-detect --relu large.jpg | {IMGCONV} pool -o piped.jpg",
    ),
    "a 7x7 matrix, against only importing NumPy and Typer": (
        f"{IMGCONV} apply sharpen {HERE.parent}/samples/smiley.txt -o -",
        f"{sys.executable} -c 'import numpy, typer'",
    ),
}


def levels_off(commands):
    """Return how far libvips's integer mode is from imgconv, both saved without loss."""
    run(commands["imgconv"].rpartition(" ")[0] + " imgconv.ppm")
    run(commands["vips integer"].replace(VIPS_JPEG, "vips.ppm").replace("vips.png", "vips.ppm"))
    ours, theirs = (np.asarray(Image.open(WORK / f"{name}.ppm"), np.int16) for name in ("imgconv", "vips"))
    return int(np.abs(ours - theirs).max())


def chart(results):
    """Draw how many times as fast imgconv is, on a scale of doublings."""
    left, step, height = 400, 52, 34 * len(results) + 60
    parts = [f'<rect width="780" height="{height}" fill="#fff"/>']
    for power in range(-2, 7):
        x = left + power * step
        parts.append(f'<path d="M{x} 28V{height - 22}" stroke="{"#333" if power == 0 else "#ddd"}"/>')
        parts.append(f'<text x="{x}" y="{height - 6}" text-anchor="middle">{2**power:g}×</text>')
    for offset, (peer, name, colour) in enumerate(
        [("vips", "libvips", "#2a968c"), ("script", "the script", "#215aac")]
    ):
        parts.append(f'<text x="{left - 100 + 200 * offset}" y="18" fill="{colour}">■ times as fast as {name}</text>')
        for index, times in enumerate(results.values()):
            if peer in times:
                length = np.log2(times[peer] / times["imgconv"]) * step
                place = f'x="{left + min(length, 0):.0f}" y="{36 + 34 * index + 13 * offset}"'
                parts.append(f'<rect {place} width="{max(abs(length), 1):.0f}" height="12" fill="{colour}"/>')
    parts += [f'<text x="10" y="{53 + 34 * index}">{name}</text>' for index, name in enumerate(results)]
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {height}" font-family="sans-serif" font-size="13">'
    )
    (HERE.parent / "docs/images/speed.svg").write_text("\n".join([start, *parts, "</svg>\n"]))


def main():
    prepare()
    print(machine())
    heading("Job", "imgconv", "libvips", "Script", "ImageMagick", "× libvips", "× script", "libvips's integer mode")
    results = {}
    for name, commands in JOBS.items():
        if wanted(name):
            off = levels_off(commands) if "vips integer" in commands else 0
            times = race(
                {key: line for key, line in commands.items() if key != ("vips integer" if off > 1 else "vips float")}
            )
            times = results[name] = {key.split()[0]: value for key, value in times.items()}
            ratios = [times[peer] / times["imgconv"] if peer in times else "" for peer in ("vips", "script")]
            remark = f"{off} levels off, {race({0: commands['vips integer']}, 3)[0]:.3g}" if off > 1 else ""
            row(name, *(times.get(key, "") for key in ("imgconv", "vips", "script", "magick")), *ratios, remark)
    if len(results) == len(JOBS):
        means = (
            geometric_mean(t[peer] / t["imgconv"] for t in results.values() if peer in t) for peer in ("vips", "script")
        )
        row("Geometric mean", "", "", "", "", *means, "")
        chart(results)
    heading("Job", "imgconv", "The other", "Ratio")
    for name, pair in PAIRS.items():
        if wanted(name):
            ours, theirs = race(dict(enumerate(pair)), 31).values()
            row(name, ours, theirs, theirs / ours)


if __name__ == "__main__":
    main()
