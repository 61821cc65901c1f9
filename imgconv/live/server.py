"""The server: its address, and what it answers there."""

import base64
import json
import os
import secrets
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route

from imgconv.core.errors import FileError, ImgconvError
from imgconv.core.window import Box
from imgconv.live import limits
from imgconv.live.cells import pasted_matrix
from imgconv.live.forms import pasted_kernel
from imgconv.live.guard import Guard
from imgconv.live.session import Session
from imgconv.live.studio import Studio

_BYTES = "application/octet-stream"


def _json(record: Any, status: int = 200) -> Response:
    return Response(json.dumps(record, separators=(",", ":")), status, media_type="application/json")


async def _body(request: Request, most: int) -> bytes:
    """Read a body, and stop as soon as it is known to be too long."""
    too_large = limits.TooLargeError(f"it is past the page's limit of {most / 2**20:g} MB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > most:
            raise too_large
    return bytes(body)


def _route(name: str, work: Callable[[Request, bytes], Response], most: int = limits.REQUEST_BYTES) -> Route:
    """Make a route whose work runs on a thread, so that a slow answer holds up no other."""

    async def answer(request: Request) -> Response:
        try:
            return await run_in_threadpool(work, request, await _body(request, most))
        except ImgconvError as error:
            status = 413 if isinstance(error, limits.TooLargeError) else 400
            return _json({"error": error.for_shell(), "step": getattr(error, "index", None)}, status)
        except MemoryError:
            return _json({"error": "there is not enough memory for this. Use a smaller image or kernel."}, 400)
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            ArithmeticError,
            RecursionError,
            ClientDisconnect,
        ) as error:
            return _json({"error": f"this request is not understood ({type(error).__name__})."}, 400)

    return Route(f"/{name}", answer, methods=["POST"])


def _routes(studio: Studio) -> list[Route]:
    page = studio.page()

    def asking(name: str, work: Callable[[Any], Response]) -> Route:
        return _route(name, lambda _, body: work(json.loads(body)))

    def session(asked: Any) -> Session:
        return studio.session(asked["picture"], asked["text"])

    def upload(request: Request, body: bytes) -> Response:
        return _json(studio.shelf.record(studio.shelf.upload(request.query_params.get("name", ""), body)))

    def chain(asked: Any) -> Response:
        if "drawing" in asked:
            asked["picture"] = studio.shelf.upload("drawing.pgm", base64.b64decode(asked["drawing"]))
        return _json(studio.answer(asked["picture"], asked["steps"]))

    def cells(asked: Any) -> Response:
        found = session(asked).cells(asked["plane"], asked["rows"], asked["columns"])
        return Response(found.astype("<f8").tobytes(), media_type=_BYTES)

    def part(asked: Any) -> Response:
        left, top, width, height = (int(asked["box"][name]) for name in ("left", "top", "width", "height"))
        box, zoom = Box(top, top + height, left, left + width), max(float(asked["zoom"]), 1e-9)
        return Response(session(asked).part(asked["number"], asked["index"], box, zoom), media_type=_BYTES)

    return [
        Route("/", lambda _: HTMLResponse(page)),
        _route("upload", upload, limits.UPLOAD_BYTES),
        asking("alive", lambda _: _json(True)),
        asking("matrix", lambda asked: _json(studio.shelf.record(studio.shelf.matrix(asked["cells"])))),
        asking("pasted-matrix", lambda asked: _json({"cells": pasted_matrix(asked["text"])})),
        asking("pasted-kernel", lambda asked: _json(pasted_kernel(asked["text"]))),
        asking("chain", chain),
        asking("cells", cells),
        asking("part", part),
        asking("layer", lambda asked: _json(session(asked).layer(asked["index"]))),
        asking("overviews", lambda asked: _json(session(asked).maps[asked["number"]].overviews)),
        asking("result", lambda asked: Response(session(asked).result(), media_type=_BYTES)),
        asking("kernel", lambda asked: Response(session(asked).kernel_file(asked["step"]), media_type=_BYTES)),
    ]


class Server:
    """Listens from the moment it is made, on loopback alone. Port 0 is any free one."""

    def __init__(self, studio: Studio, port: int = 0) -> None:
        try:
            self.socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            problem = os.strerror(error.errno or 0).lower()
            raise FileError(
                f"port {port} cannot be used: {problem}. Choose another <--port>, or leave it out."
            ) from None
        # A reply is a header and then a body, and the body must not wait for the header to be acknowledged.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, key = f"127.0.0.1:{self.socket.getsockname()[1]}".removesuffix(":80"), secrets.token_urlsafe(24)
        self.address = f"http://{host}/{key}/"
        self.app = Guard(Starlette(routes=[Mount(f"/{key}", routes=_routes(studio))]), host, key)

    def serve(self) -> None:
        settings: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False, "server_header": False}
        uvicorn.Server(uvicorn.Config(self.app, log_level="error", access_log=False, **settings)).run([self.socket])
