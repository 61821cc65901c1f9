"""The steps that a bare `FILE.onnx` stands for, by the files that Hugging Face and timm save beside a model."""

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from imgconv.core.errors import ImgconvError, located, quoted
from imgconv.core.layout import FLOAT32, Layout
from imgconv.core.words import exact
from imgconv.formats.source import Source
from imgconv.formats.text import label_files, reader
from imgconv.language.folder import Folder
from imgconv.language.script import spelled
from imgconv.models.axes import gives_chances
from imgconv.models.network import Network, opened
from imgconv.steps.model import Model
from imgconv.steps.standardize import IMAGENET

_PREPROCESSOR, _CONFIG = "preprocessor_config.json", "config.json"
_FILTERS = {1: "lanczos", 2: "bilinear", 3: "bicubic"}  # by Pillow's numbers
_FOLLOWED = {"do_resize", "do_center_crop", "do_rescale", "do_normalize", "do_convert_rgb"}
_FOR_TRAINING = {"do_reduce_labels", "do_convert_annotations"}  # these leave the picture alone
# For these processors a size of one number is the shorter side. For the others it is both sides.
_BY_SHORTER_SIDE = "Bit|CLIP|ChineseCLIP|ConvNext|Levit|MobileNetV[12]|MobileViT|PoolFormer|.*Detr|Yolos|Mask2?Former"

Record = dict[str, Any]
Size = tuple[int, int]


class _Preparation(NamedTuple):
    size: Size
    scaled: Size  # before the centre is cut
    keeps_shape: bool
    filter: str
    means: list[float]  # as shares of white
    deviations: list[float]

    def words(self) -> list[list[str]]:
        fit = ["fit", _spelled_size(self.size), "--crop" if self.keeps_shape else "--stretch"]
        if self.scaled != self.size:
            fit += ["--via", _spelled_size(self.scaled)]
        numbers = [",".join(map(exact, each)) for each in (self.means, self.deviations)]
        is_imagenet = (tuple(self.means), tuple(self.deviations)) == IMAGENET
        return [[*fit, "--filter", self.filter], ["standardize", *(["imagenet"] if is_imagenet else numbers)]]


def steps_for(words: list[str], folder: Folder) -> tuple[list[list[str]], tuple[str, ...]]:
    """Spell out a model's name and options as steps. Also return the files that say so."""
    path = folder.opened(folder.joined(words[0]))
    network, records = opened(path), _beside(path, folder)
    found = _preparation(records)
    if found is None:
        raise _unprepared(network, words)
    steps = [*([["gray"]] if network.entrance.size("c") == 1 else []), *found.words(), ["model", *words]]
    if not any(word.lower().startswith("--until") for word in words):
        result = _result(network, found.size)
        with located(config := _named(path, _CONFIG)):
            steps = _ended(steps, result, records.get(config, {}), _named(words[0], _CONFIG))
    return steps, tuple(records)


def input_size(path: str) -> Size | None:
    """Return the size that the files beside a model give its input, if they do."""
    with suppress(ImgconvError):
        if found := _preparation(_beside(path, Folder())):
            return found.size
    return None


def _result(network: Network, size: Size) -> Layout | None:
    """Describe the network's output. If the size does not fit, the step will say so in its turn."""
    step = Model(network)
    with suppress(ImgconvError):
        return step.layout(Layout.of((size[1], size[0], step.input_channels), FLOAT32))
    return None


def _named(model: str, name: str) -> str:
    return os.path.join(os.path.dirname(model), name)


def _beside(model: str, folder: Folder) -> dict[str, Record]:
    records = {}
    for path in (_named(model, _PREPROCESSOR), _named(model, _CONFIG)):
        if folder.holds(path):
            with located(path):
                try:
                    records[path] = dict(json.loads(reader.decoded(Source.from_path(path))))
                except (ValueError, TypeError, RecursionError) as error:
                    raise ImgconvError(f"this JSON is damaged ({error}). Download it again.") from None
    return records


def _unprepared(network: Network, words: list[str]) -> ImgconvError:
    entrance = network.entrance
    steps = [f"fit {_spelled_size((entrance.size('w') or 224, entrance.size('h') or 224))} --crop"]
    if entrance.dtype.kind == "f":
        steps.append("standardize imagenet" if entrance.size("c") in (None, 3) else "standardize 0 1")
    steps = [*(["gray"] if entrance.size("c") == 1 else []), *steps, spelled(["model", *words])]
    if len(words) == 1 and not gives_chances(network.graph, network.graph.outputs[0]):
        steps.append("softmax")
    return ImgconvError(
        f"no {_PREPROCESSOR}, or timm's {_CONFIG}, beside it says how it was trained to get its pictures. "
        f"Write the steps yourself, such as: '{' | '.join(steps)}'",
        network.path,
    )


def _preparation(records: dict[str, Record]) -> _Preparation | None:
    for path, record in records.items():
        timm = record.get("pretrained_cfg") or record.get("data_config") or ("input_size" in record and record)
        with located(path):
            try:
                if timm and "mean" in timm:
                    return _by_timm(timm)
                if os.path.basename(path) == _PREPROCESSOR:
                    return _by_transformers(record)
            except KeyError as error:
                raise _not_followed(f"it does not give {error}") from None
            except ValueError, TypeError, AttributeError, ArithmeticError:
                raise _not_followed("a size, a mean or a deviation in it is no such number") from None
    return None


def _not_followed(cause: str) -> ImgconvError:
    return ImgconvError(f"{cause}. Write the steps yourself: fit, standardize and model.")


def _by_timm(settings: Record) -> _Preparation:
    _, height, width = map(int, settings["input_size"])
    share, mode = settings["crop_pct"], settings.get("crop_mode") or "center"
    if mode not in ("center", "squash"):
        raise _not_followed(f"imgconv has no step for the crop_mode {quoted(mode)}")
    return _Preparation(
        (width, height),
        (int(width / share), int(height / share)),
        mode == "center",
        _filter(settings["interpolation"]),
        *(_numbers(settings[name]) for name in ("mean", "std")),
    )


def _by_transformers(settings: Record) -> _Preparation:
    for name, value in settings.items():
        if value and name.startswith("do_") and name not in _FOLLOWED | _FOR_TRAINING:
            raise _not_followed(f"imgconv has no step for {quoted(name)}")
    if not settings.get("do_resize", True):
        raise _not_followed("it gives the pictures no size")
    means, deviations = [0.0], [1.0]
    if settings.get("do_normalize", True):
        means, deviations = _numbers(settings["image_mean"]), _numbers(settings["image_std"])
    if settings.get("rescale_offset"):
        means = [mean + 1 for mean in means]
    if settings.get("include_top"):  # EfficientNet then divides twice
        deviations = [deviation**2 for deviation in deviations]
    white = 255 * (settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1)
    shares = ([number / round(white, 9) for number in each] for each in (means, deviations))
    return _Preparation(*_sizes(settings), _filter(settings.get("resample", 2)), *shares)


def _sizes(settings: Record) -> tuple[Size, Size, bool]:
    """Return the final size, the size before the centre is cut, and whether the picture keeps its shape."""
    kind = str(settings.get("image_processor_type") or settings.get("feature_extractor_type"))
    given = settings["size"]
    keeps_shape = "shortest_edge" in given if isinstance(given, dict) else bool(re.match(_BY_SHORTER_SIDE, kind))
    scaled = size = _size(given)
    if settings.get("do_center_crop"):
        size = _size(settings["crop_size"])
    if kind.startswith("ConvNext"):
        if size[0] >= 384:
            return size, size, False
        share = settings.get("crop_pct") or 224 / 256
    else:
        share = 224 / 256 if kind.startswith("Levit") else settings.get("crop_pct")
        if keeps_shape and not settings.get("do_center_crop"):
            raise _not_followed("it gives each picture another size, and imgconv has no step for that")
    if share:
        return size, (int(scaled[0] / share), int(scaled[1] / share)), True
    return size, scaled, keeps_shape


def _size(given: Any) -> Size:
    if not isinstance(given, dict):
        return int(given), int(given)
    return _size(given["shortest_edge"]) if "shortest_edge" in given else (int(given["width"]), int(given["height"]))


def _spelled_size(size: Size) -> str:
    return str(size[0]) if size[0] == size[1] else f"{size[0]}x{size[1]}"


def _filter(given: Any) -> str:
    name = _FILTERS.get(given, given)
    if name not in _FILTERS.values():
        raise _not_followed(f"imgconv does not resize by the filter {quoted(given)}")
    return name


def _numbers(given: Any) -> list[float]:
    return [float(each) for each in (given if isinstance(given, list) else [given])]


def _ended(steps: list[list[str]], result: Layout | None, config: Record, config_word: str) -> list[list[str]]:
    """Add the labels to the last step; and a softmax after it, if it ends in the raw scores of one class each."""
    if result is None:
        return steps
    model, count = steps[-1], result.channels
    labels = label_files.in_record(config)
    if (len(labels) if labels else config.get("num_classes", count)) != count:
        return steps  # the network was exported without its last layer, and gives features
    if labels and not any(word.lower().startswith("--labels") for word in model):
        steps = [*steps[:-1], [*model, "--labels", config_word]]
    problem = config.get("problem_type")
    if result.kind != "scores" or problem == "regression":
        return steps
    if problem == "multi_label_classification":
        return [*steps, ["sigmoid"]]
    return [*steps, ["softmax"]] if count > 1 else steps
