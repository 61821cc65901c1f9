import os

import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from numpy.testing import assert_allclose

import imgconv

torch = pytest.importorskip("torch")
save_file = pytest.importorskip("safetensors.torch").save_file
F = torch.nn.functional


def channels_last(tensor):
    return tensor[0].permute(1, 2, 0).numpy()


@pytest.mark.parametrize("seed", range(40))
def test_random_stacks(here, seed):
    rng = np.random.default_rng(seed)
    image = rng.normal(size=(*rng.integers(110, 140, 2), 3)).astype(np.float32)
    values, tensors, steps = torch.tensor(image).permute(2, 0, 1)[None], {}, []
    for layer in range(rng.integers(2, 4)):
        outputs, height, width, stride, padding, dilation = rng.integers(
            [2, 1, 1, 1, 1, 1], [7, 4, 4, 3, 4, 3]
        ).tolist()
        weight = torch.tensor(rng.normal(size=(outputs, values.shape[1], height, width)), dtype=torch.float32)
        bias = torch.tensor(rng.normal(size=outputs), dtype=torch.float32)
        tensors |= {f"{layer}.weight": weight, f"{layer}.bias": bias}
        values = F.conv2d(values, weight, bias, stride, padding, dilation).relu()
        steps.append(
            f"apply net.safetensors#{layer}.weight -s {stride} --padding {padding} --dilation {dilation} --relu"
        )
        size, stride, padding, ceil, mean = rng.integers([2, 1, 0, 0, 0], [4, 3, 2, 2, 2]).tolist()
        if mean:
            values = F.avg_pool2d(values, size, stride, padding, bool(ceil), count_include_pad=False)
        else:
            values = F.max_pool2d(values, size, stride, padding, ceil_mode=bool(ceil))
        partial = "keep" if ceil else "drop"
        steps.append(
            f"pool -m {'avg' if mean else 'max'} --size {size} -s {stride} --padding {padding} --partial {partial}"
        )
    save_file(tensors, "net.safetensors")
    assert_allclose(imgconv.run(image, steps), channels_last(values), rtol=0, atol=2e-6 * values.abs().max().item())


def test_dense_flattens_in_pytorchs_order_and_reads_bfloat16(here, rng):
    image, layer = (
        rng.normal(size=(4, 5, 3)).astype(np.float32),
        torch.nn.Linear(60, 7).bfloat16().requires_grad_(False),
    )
    save_file({"fc.weight": layer.weight, "fc.bias": layer.bias}, "net.safetensors")
    expected = layer.float()(torch.tensor(image).permute(2, 0, 1).flatten()).softmax(0)
    assert_allclose(imgconv.run(image, "dense net.safetensors | softmax").ravel(), expected, rtol=1e-5)


@pytest.mark.skipif(not os.environ.get("IMGCONV_DOWNLOADS"), reason="set IMGCONV_DOWNLOADS=1 to fetch ResNet-18")
def test_the_first_layer_of_resnet18():
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    path, photo = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"), by_pillow(SAMPLES / "photo.jpg")
    expected = F.conv2d(torch.tensor(photo).permute(2, 0, 1)[None].float(), load_file(path)["conv1.weight"], None, 2, 3)
    result = imgconv.apply(imgconv.load(SAMPLES / "photo.jpg"), f"{path}#conv1.weight", stride=2, padding=3)
    assert_allclose(result.pixels, channels_last(expected), rtol=0, atol=2e-6 * expected.abs().max().item())


@pytest.mark.parametrize("shape", [(1, 3, 32, 32), (2, 5, 8, 6), (3, 8, 6), (1, 8, 6)])
def test_a_tensor_is_channels_first_and_comes_back(shape):
    image = torch.rand(shape)
    assert torch.equal(imgconv.pool(image), F.max_pool2d(image, 2))


def test_a_layers_weights_are_a_kernel():
    layer, image = torch.nn.Conv2d(3, 4, 3, padding=1, bias=False), torch.rand(2, 3, 9, 7, requires_grad=True)
    torch.testing.assert_close(imgconv.apply(image, layer.weight), layer(image))
    torch.testing.assert_close(imgconv.apply(list(image), layer.weight), layer(image))
    assert imgconv.Kernel(layer.weight[0, 0]).weights.tolist() == layer.weight[0, 0].tolist()


def test_the_other_shapes_and_types_of_tensors(here):
    image = torch.randint(0, 256, (3, 8, 6), dtype=torch.uint8)
    assert imgconv.apply(image[0], "blur,sharpen").shape == (2, 8, 6)
    assert imgconv.apply(image, "blur", gray=True).shape == (1, 8, 6)
    assert imgconv.pool(image, frames=True).shape == (3, 4, 3)
    assert imgconv.apply(image, "blur", dtype=torch.uint8).dtype == torch.uint8
    assert torch.equal(imgconv.pool(image.bfloat16()), F.max_pool2d(image.float(), 2))
    assert imgconv.match(image, image[:, 2:6, 1:4]) == [(1, 2, 1)]
    imgconv.save(image, "out.png")
    assert by_pillow("out.png").tolist() == image.permute(1, 2, 0).tolist()
