"""What one would write without imgconv: networks_peer.py onnxruntime|transformers FOLDER PHOTO..."""

import json
import os
import sys

import numpy as np
from PIL import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def by_onnxruntime(folder):
    import onnxruntime

    session = onnxruntime.InferenceSession(f"{folder}/model.onnx", providers=["CPUExecutionProvider"])
    with open(f"{folder}/config.json") as file:
        labels = json.load(file)["id2label"]

    def classify(path):
        picture = Image.open(path).convert("RGB")
        width, height = (256 * side // min(picture.size) for side in picture.size)
        left, top = (width - 224) // 2, (height - 224) // 2
        pixels = np.asarray(picture.resize((width, height), Image.BICUBIC))[top : top + 224, left : left + 224]
        shares = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        (scores,) = session.run(None, {session.get_inputs()[0].name: shares.transpose(2, 0, 1)[None].astype("f4")})
        return [labels[str(index)] for index in np.argsort(-scores[0])[:5]]

    return classify


def by_transformers(folder):
    import torch
    from transformers import AutoModelForImageClassification, ConvNextImageProcessorPil

    model = AutoModelForImageClassification.from_pretrained(folder).eval()
    processor = ConvNextImageProcessorPil.from_pretrained(folder)

    @torch.inference_mode()
    def classify(path):
        scores = model(**processor(Image.open(path), return_tensors="pt")).logits[0]
        return [model.config.id2label[index] for index in scores.topk(5).indices.tolist()]

    return classify


if __name__ == "__main__":
    peer, folder, *paths = sys.argv[1:]
    classify = globals()[f"by_{peer}"](folder)
    for path in paths:
        print(path, classify(path))
