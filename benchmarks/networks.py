"""ResNet-50 on one photo and on a folder, beside a bare ONNX Runtime script and a transformers script."""

import os
import shutil
import sys
from functools import partial

from measure import HERE, IMGCONV, WORK, calls, folder, heading, large, machine, made, race, row, small, wanted

import imgconv

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
PEER = f"{sys.executable} {HERE / 'networks_peer.py'}"


def export(path):
    import torch
    from huggingface_hub import snapshot_download
    from transformers import AutoModelForImageClassification

    snapshot_download("microsoft/resnet-50", local_dir=path, allow_patterns=["*.json", "*.safetensors"])
    model = AutoModelForImageClassification.from_pretrained(path).eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), path / "model.onnx", dynamo=False)


def depthwise():
    import torch

    maps, bank = torch.rand(1, 96, 112, 112), torch.rand(96, 1, 3, 3)
    ours = partial(imgconv.apply, maps, bank, groups=96)
    own, theirs = calls(ours, partial(torch.nn.functional.conv2d, maps, bank, padding=1, groups=96), rounds=19)
    row("depthwise 3x3 on 112x112x96, beside PyTorch", own, theirs, theirs / own, "", "")


def main():
    print(machine())
    model = f"{made('resnet-50', export)}/model.onnx"
    coffee = made("coffee.jpg", lambda path: shutil.copy(HERE.parent / "samples/photo.jpg", path))
    inputs = {
        "one photo of 0.2 MP": (coffee, coffee),
        "one photo of 20 MP": (large(),) * 2,
        "100 photos of 0.6 MP": (folder("phones", 100, small()), "phones/*.jpg"),
    }
    heading("Job", "imgconv, s", "ONNX Runtime script, s", "Ratio", "transformers script, s", "Ratio")
    for name, (ours, theirs) in inputs.items():
        if wanted(name):
            commands = {peer: f"{PEER} {peer} resnet-50 {theirs}" for peer in ("onnxruntime", "transformers")}
            own, bare, full = race({"imgconv": f"{IMGCONV} run {model} {ours}", **commands}, 9).values()
            row(name, own, bare, bare / own, full, full / own)
    if wanted("depthwise"):
        depthwise()
    if wanted("in Python"):
        from networks_peer import by_onnxruntime

        peer = by_onnxruntime(WORK / "resnet-50")
        own, bare = calls(lambda: imgconv.classify(WORK / coffee, WORK / model), lambda: peer(WORK / coffee), rounds=19)
        row("in Python, with the model loaded", own, bare, bare / own, "", "")


if __name__ == "__main__":
    main()
