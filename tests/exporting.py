"""Small networks, exported from PyTorch or put together by hand."""

import json
import os
import warnings

import numpy as np
import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional


class Net(nn.Module):
    """Holds layers under their names, and runs a function of itself."""

    def __init__(self, forward, **layers):
        super().__init__()
        self.run = forward
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, *inputs):
        return self.run(self, *inputs)


def conv(inputs, outputs, size, **options):
    return nn.Conv2d(inputs, outputs, size, **options)


def classifier():
    """Batch norm, a residual join, depthwise, dilated and grouped layers, and a concatenation."""

    def forward(net, x):
        x = net.pool(net.act(net.norm(net.stem(x))))
        x = net.joined(x + net.point(net.depthwise(x)))
        x = net.both(torch.cat([net.near(x), net.far(x)], 1))
        return net.classes(net.mean(net.grouped(x)).flatten(1))

    return Net(
        forward,
        stem=conv(3, 8, 5, stride=2, padding=2),
        act=nn.Tanh(),
        norm=nn.BatchNorm2d(8),
        pool=nn.AvgPool2d(3, 2, 1),
        depthwise=conv(8, 8, 3, padding=1, groups=8),
        point=conv(8, 8, 1),
        joined=nn.BatchNorm2d(8),
        near=conv(8, 4, 1),
        far=conv(8, 4, 3, padding=2, dilation=2),
        both=nn.Softsign(),
        grouped=conv(8, 6, (1, 3), groups=2),
        mean=nn.AdaptiveAvgPool2d(1),
        classes=nn.Linear(6, 5),
    )


def trained(net):
    """Give a network seeded weights, and its batch norms statistics that matter."""
    generator = torch.Generator().manual_seed(3)
    for name, values in net.state_dict().items():
        if values.is_floating_point():
            noise = torch.rand(values.shape, generator=generator)
            values.copy_(noise + 0.5 if name.endswith("running_var") else (noise - 0.5) * 0.8)
    return net.eval()


def export(net, path, shape=(1, 3, 64, 64), free=None, dynamo=False, **options):
    """Write a network. `free` names the axes of its input that may have any size."""
    inputs = [torch.zeros(each) for each in (shape if isinstance(shape, list) else [shape])]
    if free:
        options |= {"input_names": ["image"], "dynamic_axes": {"image": {axis: f"axis{axis}" for axis in free}}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(trained(net), tuple(inputs), path, dynamo=dynamo, verbose=False, **options)
    return str(path)


def by_hand(path, nodes, shape=(1, 3, 8, 8), kind=onnx.TensorProto.FLOAT, domains=(), **stored):
    """Write a model from `(operator, inputs, output, attributes)`. Its input is x, and its output the last one."""
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node(operator, inputs.split(), [output], **more) for operator, inputs, output, more in nodes],
        "test",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info(nodes[-1][2], onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(np.asarray(values), name) for name, values in stored.items()],
    )
    versions = [helper.make_opsetid(domain, 1 if domain else 18) for domain in ("", *domains)]
    onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=9), path)
    return str(path)


def module_outputs(net, tensor):
    """Run a network in PyTorch, and return what each of its modules gave."""
    found = {}
    hooks = [
        module.register_forward_hook(lambda _, __, result, name=name: found.update({name: result}))
        for name, module in net.named_modules()
        if name
    ]
    net(tensor)
    for hook in hooks:
        hook.remove()
    return found


def with_settings(folder, preprocessor=None, **config):
    """Save the files that Hugging Face keeps beside a model."""
    usual = {"size": {"height": 64, "width": 64}, "image_mean": [0.5] * 3, "image_std": [0.25] * 3, "resample": 2}
    (folder / "preprocessor_config.json").write_text(json.dumps(usual if preprocessor is None else preprocessor))
    labels = dict(enumerate(["ant", "bee", "cat, house cat", "dog", "eel"]))
    (folder / "config.json").write_text(json.dumps({"id2label": labels} | config))
