"""imgconv kernels"""

import math
import os
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import ImgconvError, located
from imgconv.core.words import brief, counted

if TYPE_CHECKING:
    from imgconv.core.kernel import Bank

EXAMPLES = """
imgconv kernels
imgconv kernels gaussian:1
imgconv kernels blur -f latex
imgconv kernels spreadsheet.csv -o clean.txt
imgconv kernels net.onnx
imgconv kernels 'model.safetensors#conv1.weight' -o filters.png
"""

Kernel = Annotated[
    str | None, cli.argument("[KERNEL]", "A name, a family, numbers or a file.", autocompletion=cli.complete_kernel)
]


def kernels(
    kernel: Kernel = None,
    layout: cli.Layout = "oihw",
    output: Annotated[str | None, cli.output("Write a kernel file, or a picture or .svg of the weights.")] = None,
    format: cli.Markup = None,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> None:
    """List the named kernels, or print one as it was understood.

    On a pipe it is printed as a kernel file. Of a network's file, the tensors are listed.
    """
    reporter = Reporter(quiet, color)
    if kernel is None:
        if output or format:
            raise ImgconvError(
                "-o and -f need a kernel to write. Name one, as in: imgconv kernels sharpen -o sharpen.txt"
            )
        _list(reporter)
        return

    if not (output or format) and _list_tensors(kernel, reporter):
        return

    from imgconv.cli.output import planner, writing
    from imgconv.cli.output.guard import Guard
    from imgconv.export.choice import Saving
    from imgconv.formats import registry
    from imgconv.image import Image
    from imgconv.language import catalog

    bank = catalog.find(kernel, layout)
    target, guard = output or STANDARD, Guard(bank.files)
    suffix = planner.suffix_of(target)
    is_picture = suffix in registry.BY_SUFFIX and not registry.BY_SUFFIX[suffix].has("numbers")
    if (kind := planner.printed_as(format, output)) in ("latex", "markdown"):
        from imgconv.views import markup

        writing.write_text(markup.of_bank(bank, kind), guard.named(target))
    elif is_picture or suffix == "svg":
        from imgconv.views.figures import raster, sheet, svg

        if is_picture:
            writing.write_named(Image([raster.frame(sheet.of_kernels(bank))]), target, Saving(), guard)
        else:
            with writing.opened(guard.named(target)) as out:
                out.write(svg.document(sheet.of_kernels(bank)))
        reporter.info(f"wrote {target}: {counted(len(bank.kernels), 'kernel')}")
    elif not output and (is_terminal(sys.stdout) or color == "always"):
        _print(bank, reporter)
    else:
        writing.write_kernels(bank, target, guard)


def _summary(path: str) -> str:
    """Return the comment that a kernel file starts with."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            first = file.readline(200)
    except OSError:
        return path
    return first.lstrip("# ").strip() if first.startswith("#") else path


def _list(reporter: Reporter) -> None:
    from imgconv.language import catalog, families, ranks
    from imgconv.views.terminal import styled

    def named(files: dict[str, str]) -> list[tuple[str, str]]:
        return [(name, _summary(path)) for name, path in sorted(files.items())]

    own = {name: path for name, path in catalog.users_own().items() if name not in catalog.built_in()}
    made = [(family.example, family.summary) for family in families.FAMILIES.values()]
    ranked = [(f"{name}:3", rank.summary) for name, rank in ranks.RANKS.items()]
    groups = {"Named": named(catalog.built_in()), "Families": made, "Rank filters": ranked, "Yours": named(own)}
    reporter.show(styled.stacked(styled.columns([(title, ""), *rows]) for title, rows in groups.items() if rows))


def _list_tensors(path: str, reporter: Reporter) -> bool:
    """List the tensors in a network's file, if that is what this is."""
    if not (os.path.isfile(path) and path.lower().endswith((".onnx", ".safetensors", ".npz"))):
        return False
    from imgconv.formats.arrays import tensors
    from imgconv.formats.source import Source
    from imgconv.views.terminal import styled

    source = Source.from_path(path)
    with located(path):
        found = tensors.to_choose_from(source) if tensors.holds_tensors(source) else None
    if found is None:
        return False
    rows = [(name, each.dimensions, each.type, f"{math.prod(each.shape):,}") for name, each in found.items()]
    total = counted(sum(math.prod(each.shape) for each in found.values()), "value")
    remark = f"{total} in {counted(len(found), 'tensor')}."
    if bank := next((name for name, each in found.items() if len(each.shape) == 4), None):
        remark += f" To draw one: imgconv kernels {shlex.quote(f'{path}#{bank}')} -o filters.png"
    table = styled.columns([("tensor", "shape", "type", "values"), *rows], right=(3,))
    reporter.show(styled.stacked([table, [styled.line(remark, "dim")]]))
    return True


def _print(bank: Bank, reporter: Reporter) -> None:
    from imgconv.formats.kernel_files import spelled_setting
    from imgconv.image import Image
    from imgconv.views.colour import as_features
    from imgconv.views.terminal import result, styled

    screen, blocks = reporter.screen(), []
    for kernel in bank.kernels[: result.MAX_TILES if not bank.sums_channels else 4]:
        title = f"{kernel.name or 'kernel'} {kernel.size}, sum {brief(kernel.total)}"
        tables = result.kernel_tables(kernel, title) if kernel.weights.size <= 1024 else []
        if not tables or styled.width_of(tables[0]) > screen.width:
            plane = kernel.weights.reshape(-1, kernel.weights.shape[-1], 1)
            tables = [[styled.line(title, "bold"), *result.preview(Image([as_features(plane)]), screen)]]
        blocks.append(tables)
    notes = [f"merged by {bank.combine}"] if bank.combine else []
    notes += [f"{name}: {spelled_setting(value)}" for name, value in bank.kernels[0].settings]
    if len(blocks) < len(bank.kernels):
        notes.append(f"{counted(len(bank.kernels), 'kernel')} in all; -o sheet.png draws them.")
    flowed = styled.flowed([table for tables in blocks for table in tables], screen.width)
    reporter.show([*flowed, *(styled.line(note, "dim") for note in notes)])
