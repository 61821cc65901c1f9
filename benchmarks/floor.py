"""The floor, the least that a command on NumPy and Typer has to do: python floor.py INPUT OUTPUT

It starts NumPy and Typer, decodes the JPEG meanwhile, and encodes it on all cores with no filter. Like imgconv, it
keeps Typer from loading pydantic; unlike it, it loads NumPy and Typer whole. The strips are only laid end to end, so
the output is no single picture.
"""

import gc
import os
import sys
import threading
from types import SimpleNamespace

os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.disable()
bytes(30 * 2**20)

import simplejpeg  # noqa: E402 - NumPy must not load before the settings above

decoded = []


def decode():
    with open(sys.argv[1], "rb") as file:
        decoded.append(simplejpeg.decode_jpeg(file.read()))


def main(source: str, target: str):
    decoding.join()
    (pixels,), cores = decoded, os.process_cpu_count()
    rows = -(-len(pixels) // (16 * cores)) * 16
    parts = {}

    def encode(top):
        parts[top] = simplejpeg.encode_jpeg(pixels[top : top + rows], 92, colorsubsampling="420")

    threads = [threading.Thread(target=encode, args=[top]) for top in range(0, len(pixels), rows)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with open(target, "wb") as file:
        file.writelines(parts[top] for top in sorted(parts))
    os._exit(0)


decoding = threading.Thread(target=decode)
decoding.start()

import typer  # noqa: E402 - it loads while the picture is decoded

typer.core.build_runtime_param = lambda _: SimpleNamespace(coerce=lambda value, **_: value)
typer.run(main)
