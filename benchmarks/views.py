"""Pages, figures, animations and sheets, as commands and in Python: python benchmarks/views.py [WORD...]

No other program makes these, so there is no peer.
"""

import shlex

from measure import HERE, IMGCONV, WORK, calls, heading, large, machine, race, row, small, wanted

import imgconv

SAMPLES = HERE.parent / "samples"
DIGITS, SEVEN = f"@{SAMPLES}/digits/network.steps", f"{SAMPLES}/digits/7.png"


def explained(steps, image, target):
    return "explain", steps, image, target, lambda: imgconv.explain(WORK / image, steps).save(WORK / "out" / target)


def ran(steps, image, target):
    return "run", steps, image, target, lambda: imgconv.save(imgconv.run(WORK / image, steps), WORK / "out" / target)


def main():
    jobs = {
        "A sheet of three kernels, 0.6 MP": ran("apply sharpen,blur,emboss", small(), "a.png"),
        "A sheet of three kernels, 20 MP": ran("apply sharpen,blur,emboss", large(), "a.png"),
        "The page of one kernel, 20 MP": explained("apply sharpen", large(), "a.html"),
        "The page of the digit network": explained(DIGITS, SEVEN, "a.html"),
        "The figure of the digit network": explained(DIGITS, SEVEN, "a.svg"),
        "The smiley's animation": explained("apply sharpen | pool", f"{SAMPLES}/smiley.txt", "a.gif"),
        "The digit network's scores, 20 MP": ran(DIGITS, large(), "a.txt"),
    }
    if (WORK / "resnet-50").exists():  # networks.py makes it
        jobs["The page of ResNet-50"] = explained(f"{WORK}/resnet-50/model.onnx", small(), "a.html")
    print(machine())
    heading("Job", "Command, s", "In Python, s")
    for name, (command, steps, image, target, function) in jobs.items():
        if wanted(name):
            line = shlex.join([IMGCONV, command, steps, image, "-o", f"out/{target}"])
            row(name, *race({0: line}, 3).values(), *calls(function, rounds=3))


if __name__ == "__main__":
    main()
