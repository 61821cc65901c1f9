"""A bare FILE.onnx, prepared and labelled from the files beside it."""

import json
import os
import shutil

import numpy as np
import pytest
from exporting import by_hand, classifier, export, nn, torch, with_settings
from harness import SAMPLES, on_terminal
from PIL import Image

import imgconv
from imgconv.language import script

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def steps_of(spec="net.onnx"):
    return " | ".join(script.spelled(step.words) for step in script.steps_in(spec))


def by_pytorch(net, path):
    pixels = np.asarray(Image.open(path).convert("RGB").resize((64, 64), Image.BILINEAR), np.float32)
    return net(torch.from_numpy((pixels / 255 - 0.5) / 0.25).permute(2, 0, 1)[None]).softmax(1)[0].detach().numpy()


@pytest.fixture
def net(here):
    export(net := classifier(), "net.onnx")
    with_settings(here)
    return net


@pytest.mark.parametrize(
    ("processor", "settings"),
    [
        ("ConvNext", {"size": 224, "crop_pct": 0.875, "resample": 3, **IMAGENET}),
        ("ConvNext", {"size": {"shortest_edge": 384}, "resample": 3, **IMAGENET}),
        ("ViT", {"size": 96, "image_mean": 0.5, "image_std": 0.5}),
        ("ViT", {"size": {"height": 48, "width": 80}, "do_normalize": False, "do_rescale": False, "resample": 1}),
        ("DeiT", {"size": 256, "do_center_crop": True, "crop_size": 224, "resample": 3, **IMAGENET}),
        ("CLIP", {"size": 224, "do_center_crop": True, "crop_size": 224, "resample": 3, **IMAGENET}),
        ("MobileNetV2", {"size": 256, "do_center_crop": True, "crop_size": 224, "resample": 2, **IMAGENET}),
        ("Levit", {"size": 224, "do_center_crop": True, "crop_size": 224, "resample": 3, **IMAGENET}),
        ("PoolFormer", {"size": 224, "crop_pct": 0.9, "do_center_crop": True, "crop_size": 224, "resample": 3}),
    ],
)
def test_pictures_are_prepared_as_transformers_prepares_them(processor, settings, here, photo):
    theirs = getattr(pytest.importorskip("transformers"), f"{processor}ImageProcessorPil")(**settings)
    by_hand("net.onnx", [("Identity", "x", "y", {})], (1, 3, "height", "width"))
    wanted = theirs(Image.open(photo))["pixel_values"][0].transpose(1, 2, 0)
    level = 1 if settings.get("do_rescale") is False else 1 / 255 / np.min(theirs.image_std)
    saved_today = json.loads(theirs.to_json_string())
    saved_in_the_past = IMAGENET | settings | {"feature_extractor_type": f"{processor}FeatureExtractor"}
    for saved in (saved_today, saved_in_the_past):
        with_settings(here, saved)
        # Pillow rounds to 8 bits after each axis, and clips what overshoots.
        error = np.abs(imgconv.run(photo, "net.onnx").pixels - wanted) / level
        assert error.mean() < 0.45 and np.percentile(error, 99) < 1.5


def test_timms_settings(here, net):
    os.remove("preprocessor_config.json")
    timm = {"input_size": [3, 64, 64], "interpolation": "bicubic", "crop_pct": 0.95, "crop_mode": "center"}
    timm |= {"mean": IMAGENET["image_mean"], "std": IMAGENET["image_std"]}
    (here / "config.json").write_text(json.dumps({"num_classes": 5, "pretrained_cfg": timm}))
    assert steps_of() == "fit 64 --crop --via 67 --filter bicubic | standardize imagenet | model net.onnx | softmax"
    named = {"label_names": list("abcde"), "label_descriptions": {"b": "bee"}, "pretrained_cfg": timm}
    (here / "config.json").write_text(json.dumps(named))
    assert {guess.label for guess in imgconv.classify(np.zeros((9, 9), "u1"), "net.onnx")} == {"a", "bee", *"cde"}


def test_a_softmax_is_added_only_to_raw_scores_of_classes(here, net):
    assert steps_of().endswith("model net.onnx --labels config.json | softmax")
    assert steps_of("net.onnx --until far").endswith("| model net.onnx --until far")
    with_settings(here, problem_type="multi_label_classification")
    assert steps_of().endswith("| sigmoid")
    with_settings(here, id2label={"0": "yes", "1": "no"})  # so these five are features
    assert steps_of().endswith("| model net.onnx")
    with_settings(here)
    export(nn.Sequential(classifier(), nn.Softmax(1)), "net.onnx")
    assert steps_of().endswith("--labels config.json")


def test_one_photo_gives_its_best_guesses(cli, net, photo):
    wanted = by_pytorch(net, photo)
    lines = [line.split("\t") for line in cli("run", "net.onnx", photo, "--top", "3").text.splitlines()]
    labels = ["ant", "bee", "cat, house cat", "dog", "eel"]
    assert [(path, int(n), label) for path, n, _, label in lines] == [
        (photo, n, labels[n]) for n in np.argsort(-wanted)[:3]
    ]
    np.testing.assert_allclose([float(line[2]) for line in lines], np.sort(wanted)[:1:-1], atol=1e-3)
    assert on_terminal("run", "net.onnx", photo).split()[:3:2] == [lines[0][1], lines[0][3].split()[0]]
    np.testing.assert_allclose(
        np.loadtxt(cli("run", "net.onnx", photo, "-f", "txt").text.splitlines()), wanted, atol=1e-3
    )
    (best,) = imgconv.classify(photo, "net.onnx", top=1)
    assert best == (int(lines[0][1]), float(lines[0][2]), lines[0][3])


def test_a_folder_of_unlike_photos_gives_a_line_for_each(cli, net, photo):
    os.mkdir("photos")
    for name, mode in (("a.jpg", "RGB"), ("b.jpg", "L"), ("c.png", "RGBA"), ("d.jpg", "CMYK"), ("e.gif", "P")):
        Image.open(photo).convert(mode).rotate(90 * len(mode), expand=True).save(f"photos/{name}")
    lines = [line.split("\t") for line in cli("run", "net.onnx", "photos").text.splitlines()]
    assert len(lines) == 5
    for path, number, score, _ in lines:
        wanted = by_pytorch(net, path)
        assert (int(number), float(score)) == (wanted.argmax(), pytest.approx(wanted.max(), abs=2e-3))
    assert cli("run", "net.onnx", "photos", "--top", "2").text.count("\n") == 10


def test_a_batch_loads_the_model_once(net, photo, monkeypatch, capsys):
    from imgconv.cli import main
    from imgconv.models.libraries import onnxruntime

    loads, load = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *given, **more: loads.append(1) or load(*given, **more))
    names = [shutil.copy(photo, f"{number}.jpg") for number in range(6)]
    assert main.run(["run", "net.onnx", *names, "-j", "3"]) == 0
    assert (capsys.readouterr().out.count("\n"), len(loads)) == (6, 1)


def test_a_model_elsewhere_in_a_step_file_and_with_spaces(here, cli, net, photo):
    wanted = cli("run", "net.onnx", photo, "--top", "2").text
    os.mkdir("my models")
    for name in ("config.json", "preprocessor_config.json"):
        shutil.move(name, "my models")
    shutil.move("net.onnx", "my models/My Net.ONNX")
    (here / "my models/a.steps").write_text("'My Net.ONNX'\n")
    for steps in ("my models/My Net.ONNX", "@my models/a.steps"):
        assert cli("run", steps, photo, "--top", "2").text == wanted
    assert (
        "never replaced" in cli("run", "my models/My Net.ONNX", photo, "-o", "my models/config.json", status=1).errors
    )


def test_without_settings_nothing_is_guessed(cli, photo):
    export(classifier(), "net.onnx")
    steps = "fit 64 --crop | standardize imagenet | model net.onnx | softmax"
    for command in ("run", "explain", "live"):
        assert f"'{steps}'" in cli(command, "net.onnx", photo, status=2).errors
    assert np.loadtxt(cli("run", steps, photo).text.splitlines()).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"size": 64}, "does not give 'image_mean'"),
        ({"size": 64, "do_flip_channel_order": True, **IMAGENET}, "no step for 'do_flip_channel_order'"),
        ({"size": {"shortest_edge": 800, "longest_edge": 1333}, **IMAGENET}, "each picture another size"),
        ({"size": "large", **IMAGENET}, "no such number"),
        ({"size": 64, "resample": 0, **IMAGENET}, "the filter '0'"),
        ({"size": 32, **IMAGENET}, "takes 64x64 pixels"),
        ([1, 2], "damaged"),
    ],
)
def test_settings_that_cannot_be_followed(settings, cause, here, net, photo):
    with_settings(here, settings)
    with pytest.raises(imgconv.ImgconvError, match=cause):
        imgconv.run(photo, "net.onnx")


@pytest.mark.skipif(not os.environ.get("IMGCONV_DOWNLOADS"), reason="IMGCONV_DOWNLOADS is not set")
def test_resnet_50_sees_an_espresso(here, cli, photo):
    transformers, hub = pytest.importorskip("transformers"), pytest.importorskip("huggingface_hub")
    hub.snapshot_download("microsoft/resnet-50", local_dir="resnet", allow_patterns=["*.json", "*.safetensors"])
    model = transformers.AutoModelForImageClassification.from_pretrained("resnet").eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), "resnet/model.onnx", dynamo=False)
    prepared = transformers.ConvNextImageProcessorPil.from_pretrained("resnet")(Image.open(photo), return_tensors="pt")
    wanted = [model.config.id2label[index] for index in model(**prepared).logits[0].topk(5).indices.tolist()]
    lines = cli("run", "resnet/model.onnx", SAMPLES / "photo.jpg", "--top", "5").text.splitlines()
    assert [line.split("\t")[3] for line in lines] == wanted and wanted[0] == "espresso"
    cli("explain", "resnet/model.onnx", photo, "-o", "page.html")
    assert os.path.getsize("page.html") < 20_000_000
