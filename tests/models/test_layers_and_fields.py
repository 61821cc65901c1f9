"""Networks beside PyTorch: each layer's numbers, and its receptive field as gradients find it."""

import json

import numpy as np
import pytest
from exporting import Net, by_hand, classifier, conv, export, functional, module_outputs, nn, onnx, torch

import imgconv
from imgconv.analysis import explanation
from imgconv.core.layout import FLOAT32, Layout
from imgconv.language import grammar


def squeezing():
    def forward(net, x):
        x = net.stem(x)
        weights = net.gate(net.fc(x.mean((2, 3)))).view(x.shape[0], -1, 1, 1)
        return net.after(net.scaled(x * weights))

    layers = {"stem": conv(3, 4, 3), "fc": nn.Linear(4, 4), "gate": nn.Sigmoid(), "scaled": nn.Tanh()}
    return Net(forward, **layers, after=conv(4, 2, 3, stride=2))


def padding_and_cutting():
    def forward(net, x):
        x = net.uneven(functional.pad(net.mirrored(x), (0, 1, 2, 0)))
        both = torch.cat([x[:, :, 2:-2, 2:-2], net.wide(x)], 1)
        near, far = both.chunk(2, 1)
        return net.near(near) + net.far(far[:, :, :, :]) + net.rounded_up(x).mean()

    return Net(
        forward,
        mirrored=conv(3, 4, 3, padding=1, padding_mode="reflect"),
        uneven=conv(4, 4, (3, 2), stride=2),
        wide=conv(4, 4, 5),
        near=conv(4, 2, 1),
        far=conv(4, 2, 1),
        rounded_up=nn.AvgPool2d(2, 3, 1, ceil_mode=True),
    )


def channels_last_inside():
    def forward(net, x):
        x = net.patches(x)
        mixed = net.up(net.norm(net.depthwise(x).permute(0, 2, 3, 1)))
        return net.same(net.out(x + mixed.permute(0, 3, 1, 2)))

    layers = {"patches": conv(3, 6, 4, stride=4), "depthwise": conv(6, 6, 7, padding=3, groups=6)}
    return Net(
        forward, **layers, norm=nn.LayerNorm(6), up=nn.Linear(6, 6), out=nn.SiLU(), same=conv(6, 2, 4, padding="same")
    )


def flattening():
    return nn.Sequential(conv(3, 2, 3, stride=2), nn.InstanceNorm2d(2), nn.Flatten(), nn.Linear(2 * 31 * 31, 3))


NETS = [classifier, squeezing, padding_and_cutting, channels_last_inside, flattening]
CHANNELS_LAST = {"norm", "up"}  # in `channels_last_inside`
FOLDED = {"stem": "norm"}  # in `classifier`: the exporter folds that batch norm into the convolution


def as_ours(make, name, result):
    values = result[0]
    if values.ndim == 1:
        return values[None, None]
    return values if make is channels_last_inside and name in CHANNELS_LAST else values.permute(1, 2, 0)


def results(make, net, tensor):
    found = module_outputs(net, tensor)
    if make is classifier:
        found |= {layer: found.pop(norm) for layer, norm in FOLDED.items()}
    return {name: as_ours(make, name, result) for name, result in found.items()}


@pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "dynamo"])
@pytest.mark.parametrize("make", NETS)
def test_every_layer_is_pytorchs(make, dynamo, here, rng):
    if dynamo:
        pytest.importorskip("onnxscript")
    export(net := make(), "net.onnx", dynamo=dynamo)
    image = rng.standard_normal((64, 64, 3), np.float32)
    for name, wanted in results(make, net, torch.from_numpy(image).permute(2, 0, 1)[None]).items():
        found = imgconv.run(image, f"model net.onnx --until {name}")
        np.testing.assert_allclose(np.atleast_3d(found), wanted.detach(), atol=3e-5, rtol=1e-4, err_msg=name)


@pytest.mark.parametrize("shape", [(48, 80), (33, 21)])
def test_free_batch_and_image_sizes(shape, here, rng):
    export(net := classifier(), "net.onnx", free=(0, 2, 3))
    images = torch.from_numpy(rng.standard_normal((3, 3, *shape), np.float32))
    np.testing.assert_allclose(imgconv.run(images, "model net.onnx")[:, :, 0, 0], net(images).detach(), atol=1e-5)
    maps = module_outputs(net, images)["far"].detach()
    np.testing.assert_allclose(imgconv.run(images, "model net.onnx --until far"), maps, atol=1e-5)


def touched(cell, tensor):
    """Return the box around the pixels on which a cell has a gradient."""
    (gradient,) = torch.autograd.grad(cell, tensor, retain_graph=True)
    rows, columns = (np.flatnonzero(gradient[0].abs().sum((0, axis))) for axis in (2, 1))
    return (rows[0], rows[-1] + 1, columns[0], columns[-1] + 1) if len(rows) else (0, 0, 0, 0)


@pytest.mark.parametrize("make", NETS)
def test_fields_and_patches_are_those_that_gradients_find(make, here, rng):
    export(net := make(), "net.onnx")
    tensor = torch.from_numpy(rng.standard_normal((1, 3, 64, 64))).requires_grad_()
    for name, maps in results(make, net.double(), tensor).items():
        steps = grammar.parse(f"model net.onnx --until {name}").steps
        row = explanation.rows(explanation.layers(Layout.of((64, 64, 3), FLOAT32), steps))[-1]
        if (make, name) == (flattening, "2"):
            assert row.sight is None and min(row.field) >= 63  # flattened maps have a field, but no cells
            continue
        (height, width, channels), sides = maps.shape, []
        for x, y in ((0, 0), (width // 2, height // 2), (width - 1, height - 1), (1 % width, height - 1)):
            for channel in (0, channels - 1):
                box = row.sight.seen_from(x, y, channel)
                assert box == touched(maps[y, x, channel], tensor), (name, x, y, channel)
                sides.append((box.width, box.height))
        assert tuple(np.minimum(row.field, np.max(sides))) == tuple(np.minimum(np.max(sides, axis=0), 64)), name


def test_the_table_needs_no_image_and_no_settings(cli):
    export(net := classifier(), "net.onnx")
    steps = {step["name"]: step for step in json.loads(cli("explain", "net.onnx", "--json").text)["steps"]}
    assert list(steps)[:6] == ["stem", "act", "pool", "depthwise", "point", "add"]
    assert steps["far"] == {
        "name": "far",
        "step": "conv 3x3",
        **{"width": 16, "height": 16, "channels": 4, "weights": 8 * 4 * 9 + 4},
        "formula": "(16 + 2×2 - (2×2 + 1)) / 1 + 1 = 16",
        "receptive_field": [33, 33],
    }
    # The first batch norm's 16 weights were folded into its convolution.
    assert sum(step["weights"] for step in steps.values()) == sum(each.numel() for each in net.parameters()) - 16
    lines = [line.split() for line in cli("explain", "net.onnx").text.splitlines()]
    assert lines[5][:8] == ["4", "depthwise", "conv", "3x3,", "8", "groups", "16x16x8", "17x17"]
    assert lines[7] == ["6", "add", "add", "16x16x8", "17x17", "from", "3", "and", "5"]


def test_a_free_size_is_named_and_can_be_set(cli):
    export(classifier(), "net.onnx", free=(0, 2, 3))
    done = cli("explain", "net.onnx")
    assert "This is for 224x224" in done.errors and "112x112x8" in done.text
    assert "50x25x8" in cli("explain", "net.onnx", "--input-size", "100x50").text


def test_fields_count_the_steps_around_a_network(cli, photo):
    export(nn.Sequential(conv(3, 2, 3)), "net.onnx", (1, 3, 32, 32))
    steps = "fit 64 --crop | pool | model net.onnx | pool"
    found = json.loads(cli("explain", steps, photo, "--json", "--at", "1,2").text)
    assert [step["receptive_field"] for step in found["steps"]] == [[1, 1], [2, 2], [6, 6], [8, 8]]
    assert found["source"] == {"x": 4, "y": 8, "width": 8, "height": 8}


def test_an_operator_without_a_known_window_leaves_the_field_blank(cli):
    export(nn.Sequential(conv(3, 2, 3), nn.Upsample(scale_factor=2), conv(2, 2, 3)), "net.onnx")
    found = json.loads(cli("explain", "net.onnx", "--json", "--at", "0,0", "--input-size", "64").text)
    assert [step["receptive_field"] for step in found["steps"]] == [[3, 3], None, None]
    assert (found["steps"][-1]["width"], found["source"]) == (122, None)
    assert "left blank" in cli("explain", "net.onnx").text


@pytest.mark.parametrize(
    ("shape", "turn"),
    [
        ((1, 12, 10, 3), lambda x: x.permute(0, 3, 1, 2)),
        ((4, 3, 12, 10), lambda x: x),
        ((3, 12, 10), lambda x: x[None]),
        ((12, 10, 3), lambda x: x.permute(2, 0, 1)[None]),
    ],
    ids=["channels last", "a batch of four", "no batch", "no batch, channels last"],
)
def test_any_arrangement_of_the_input(shape, turn, here, rng):
    export(net := Net(lambda net, x: net.edges(turn(x)), edges=conv(3, 5, 3)), "net.onnx", shape)
    image = rng.random((12, 10, 3), np.float32)
    wanted = net.edges(torch.from_numpy(image).permute(2, 0, 1)).permute(1, 2, 0).detach()
    np.testing.assert_allclose(imgconv.run(image, "model net.onnx"), wanted, atol=1e-6)


def test_a_picture_comes_back_as_a_picture(here, rng):
    def forward(net, x):
        return functional.interpolate(net.tint(x.permute(0, 3, 1, 2)), scale_factor=2).permute(0, 2, 3, 1)

    export(net := Net(forward, tint=conv(3, 3, 1)), "net.onnx", (1, 6, 4, 3))
    image = rng.random((6, 4, 3), np.float32)
    np.save("in.npy", image)
    result = imgconv.run("in.npy", "model net.onnx")
    assert "8x12, float32 RGB" in repr(result)
    np.testing.assert_allclose(result, net(torch.from_numpy(image)[None])[0].detach(), atol=1e-6)


def test_gray_alpha_and_bytes_reach_the_network(here):
    nodes = [("Cast", "x", "floats", {"to": onnx.TensorProto.FLOAT}), ("Relu", "floats", "y", {})]
    by_hand("net.onnx", nodes, (1, 3, 1, 2), onnx.TensorProto.UINT8)
    assert imgconv.run(np.array([[7, 250]], "u1"), "model net.onnx").tolist() == [[[7] * 3, [250] * 3]]
    from PIL import Image

    Image.fromarray(np.array([[[10, 20, 30, 255], [90, 90, 90, 0]]], "u1")).save("clear.png")
    assert imgconv.run("clear.png", "model net.onnx").pixels.tolist() == [[[10, 20, 30], [0, 0, 0]]]
    with pytest.raises(imgconv.ImgconvError, match="takes 8-bit pixels"):
        imgconv.run("clear.png", "standardize imagenet | model net.onnx")


def test_a_block_stands_for_its_last_layer_and_a_wrong_name_gets_the_nearest(cli, photo):
    blocks = {f"layer{n}": nn.Sequential(nn.Sequential(conv(3, 3, 3), nn.ReLU()), nn.MaxPool2d(2)) for n in (1, 2)}
    export(Net(lambda net, x: net.layer2(net.layer1(x)), **blocks), "net.onnx")
    for name, side in (("layer1", 31), ("LAYER1.0", 62), ("layer2.0.0", 29), ("/layer2/layer2.1/MaxPool", 14)):
        assert imgconv.run(np.zeros((64, 64, 3)), f"model net.onnx --until {name}").shape == (side, side, 3)
    errors = cli("run", "model net.onnx --until layr2.1", photo, status=2).errors
    assert "there is no layer 'layr2.1'. Did you mean layer2.1 or" in errors


def test_layers_without_names_go_by_their_operators(cli):
    by_hand("net.onnx", [("Relu", "x", "1", {}), ("Neg", "1", "2", {}), ("Relu", "2", "3", {})])
    names = [step["name"] for step in json.loads(cli("explain", "net.onnx", "--json").text)["steps"]]
    assert names == ["relu", "neg", "relu_1"]
