"""Models that cannot be run get a short error with the cause. Running one leaves nothing behind."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from exporting import Net, by_hand, classifier, conv, export, nn, onnx

import imgconv


@pytest.fixture
def refused(cli, photo):
    def errors(steps="fit 64 --crop | model net.onnx", status=2):
        text = cli("run", steps, photo, status=status).errors
        assert text.count("\n") == 1 and len(text) < 300, text
        return text

    return errors


def test_a_file_that_is_cut_anywhere(here, refused):
    content = (here / export(classifier(), "net.onnx")).read_bytes()
    for length in sorted({*range(0, len(content), 97), *range(len(content) - 12, len(content))}):
        (here / "net.onnx").write_bytes(content[:length])
        with pytest.raises(imgconv.ImgconvError, match=r"net\.onnx: it is cut short"):
            imgconv.run(np.zeros((64, 64, 3)), "model net.onnx")
    assert "cut short" in refused("net.onnx", status=1)


def test_two_inputs(refused):
    export(Net(lambda net, a, b: a + b), "net.onnx", [(1, 3, 8, 8)] * 2, input_names=["image", "depth"])
    assert "it has 2 inputs (image, depth)" in refused()


def test_an_input_that_is_no_image(refused):
    export(nn.Linear(4, 2), "net.onnx", (1, 4))
    assert "has the shape (1, 4), so it takes no image" in refused()


@pytest.mark.parametrize(("domain", "name"), [("", "'Sparkle'"), ("com.example", "'com.example.Sparkle'")])
def test_an_unknown_operator(domain, name, refused, cli):
    by_hand("net.onnx", [("Sparkle", "x", "y", {"domain": domain})], domains=["com.example"])
    assert f"the operator {name}, which ONNX Runtime does not know" in refused()
    assert name in cli("explain", "net.onnx", status=2).errors


def test_operators_in_a_circle(refused):
    by_hand("net.onnx", [("Identity", "b", "a", {}), ("Identity", "a", "b", {}), ("Add", "x b", "y", {})])
    assert "out of order" in refused(status=1)


def test_a_wrong_size(refused):
    export(classifier(), "net.onnx")
    assert "takes 64x64 pixels, but its input is 600x400. Put `fit 64 --crop` first." in refused("model net.onnx")
    export(nn.Sequential(conv(1, 2, 3)), "gray.onnx", (1, 1, 64, 64))
    assert "takes 1 channel, but its input is RGB. Put `gray` first." in refused("fit 64 --crop | model gray.onnx")


@pytest.mark.parametrize("size", [4, 20])
def test_a_wrong_size_that_only_shows_inside(size, refused):
    export(nn.Sequential(conv(3, 1, 7), nn.Flatten(), nn.Linear(4, 2)), "net.onnx", (1, 3, 8, 8), free=(2, 3))
    errors = refused(f"fit {size} --crop | model net.onnx")
    assert "cannot take an input of this size" in errors and ".cc" not in errors and "onnxruntime" not in errors


def test_layers_past_the_limit_are_refused_before_they_are_computed(refused):
    export(conv(3, 4096, 1), "net.onnx", (1, 3, 8, 8), free=(2, 3))
    assert "983,040,000 values, past the limit" in refused("model net.onnx")


def with_weights_in(location, path="net.onnx"):
    by_hand(path, [("Mul", "x w", "y", {})], (1, 1, 1, 2), w=np.array([2, 3], "f4"))
    model = onnx.load(path)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, 0, 8)
    model.graph.initializer[0].ClearField("raw_data")
    with open(path, "wb") as file:
        file.write(model.SerializeToString())


def test_weights_outside_the_models_folder(here, refused):
    np.array([2, 3], "f4").tofile("secret.bin")
    os.mkdir("model")
    os.symlink("../secret.bin", "model/link.bin")
    for location in ("../secret.bin", str(here / "secret.bin"), "link.bin"):
        with_weights_in(location, "model/net.onnx")
        assert "outside the model's folder" in refused("model model/net.onnx", status=1)


def test_weights_beside_the_model(here, refused, cli):
    with_weights_in("net.data")
    assert "'net.data', which is missing" in refused(status=1)
    (here / "net.data").write_bytes(bytes(5))
    assert "net.data: this file of weights is cut short" in refused(status=1)
    np.array([2, 3], "f4").tofile("net.data")
    assert cli("run", "model net.onnx", stdin="5 7").text.split() == ["10", "21"]
    assert "never replaced" in cli("run", "model net.onnx", "-o", "net.data", "-f", "npy", stdin="5 7", status=1).errors


def test_a_model_in_hugging_faces_cache(here, cli):
    os.mkdir("blobs")
    os.mkdir("snapshot")
    with_weights_in("net.data", "blobs/1")
    np.array([2, 3], "f4").tofile("blobs/2")
    os.symlink("../blobs/1", "snapshot/net.onnx")
    os.symlink("../blobs/2", "snapshot/net.data")
    assert cli("run", "model snapshot/net.onnx", stdin="5 7").text.split() == ["10", "21"]


def test_a_model_where_a_picture_or_weights_belong(cli, refused):
    export(classifier(), "net.onnx")
    assert "it is an ONNX model, and no picture" in cli("show", "net.onnx", status=1).errors
    assert "Export it as .onnx" in refused("model net.safetensors")
    assert "--until stem" in refused("model net.onnx#stem")


def test_without_the_libraries_the_error_says_how_to_install_them(here, photo):
    export(classifier(), "net.onnx")
    script = "import sys; sys.modules['onnxruntime'] = None; from imgconv.cli.main import main; main()"
    for arguments in (["run", "net.onnx", photo], ["explain", "net.onnx"], ["kernels", "net.onnx"]):
        done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
        assert (done.returncode, done.stderr.endswith("pip install '.[onnx]'\n")) == (2, True), done.stderr


def test_nothing_is_written_under_a_fresh_home(here, cli, photo):
    export(classifier(), "net.onnx")
    (home := here / "home").mkdir()
    # ONNX Runtime also stays quiet where it sees the variables of a CI service, so none is handed on.
    environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.path.dirname(shutil.which("sh"))}
    assert cli("run", "fit 64 --crop | model net.onnx", photo, env=environment).text
    script = f"import imgconv; imgconv.run({photo!r}, 'fit 64 --crop | model net.onnx').pixels"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert list(home.rglob("*")) == []
