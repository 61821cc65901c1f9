"""The tensors of a network's file, listed, drawn and used in our own steps."""

import numpy as np
import pytest
from exporting import classifier, conv, export, nn, torch
from harness import by_pillow

import imgconv


@pytest.fixture
def net(here):
    export(net := classifier(), "net.onnx")
    pytest.importorskip("safetensors.torch").save_file(net.state_dict(), "net.safetensors")
    return net


@pytest.mark.parametrize("path", ["net.onnx", "net.safetensors"])
def test_tensors_are_listed_and_drawn(path, net, cli):
    lines = [line.split() for line in cli("kernels", path).text.splitlines()]
    assert lines[0] == ["tensor", "shape", "type", "values"]
    assert ["depthwise.weight", "8x1x3x3", "float32", "72"] in lines and [
        "classes.weight",
        "5x6",
        "float32",
        "30",
    ] in lines
    cli("kernels", f"{path}#far", "-o", "filters.npy", status=2)  # .npy cannot hold the biases
    for layer in ("stem", "classes"):
        cli("kernels", f"{path}#{layer}", "-o", f"{layer}.png")
        assert len(np.unique(by_pillow(f"{layer}.png"))) > 20
    errors = cli("kernels", path, "-o", "filters.png", status=2).errors
    assert "`imgconv kernels FILE` lists them all" in errors and len(errors) < 200


@pytest.mark.parametrize("path", ["net.onnx", "net.safetensors"])
def test_what_is_no_kernel_does_not_slide(path, net, cli, photo):
    for name in ("joined", "joined.running_var", "far.bias"):
        assert "use the step `model`" in cli("apply", f"{path}#{name}", photo, status=2).errors
    assert "Use the step `dense`" in cli("apply", f"{path}#classes", photo, status=2).errors


def test_a_row_that_was_saved_as_a_kernel_still_slides(here):
    np.savez("kernels.npz", taps=[1.0, 2, 3], kernel=np.eye(2))
    assert imgconv.apply([0, 1, 0], "kernels.npz#taps").tolist() == [3, 2, 1]


def test_onnx_layers_serve_apply_and_dense(here, rng):
    layers = conv(3, 4, 3), nn.Flatten(), nn.Linear(144, 6, bias=False), nn.Linear(6, 2)
    export(net := nn.Sequential(*layers), "net.onnx", (1, 3, 8, 8))
    image = torch.from_numpy(rng.random((3, 8, 8), np.float32))
    found = imgconv.run(image, "apply net.onnx#0 --padding valid | dense net.onnx#2 | dense net.onnx#3")
    np.testing.assert_allclose(found.ravel(), net(image[None])[0].detach(), atol=1e-5)
