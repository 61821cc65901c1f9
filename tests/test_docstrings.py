"""The examples in the package's docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import imgconv

PACKAGE = Path(imgconv.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    try:
        module = import_module(name)
    except imgconv.ImgconvError as error:
        assert "[onnx]" in str(error)
        pytest.skip("it needs the onnx extra")
    failed, tried = doctest.testmod(module, optionflags=doctest.ELLIPSIS)
    assert tried and not failed
