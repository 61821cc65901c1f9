"""Who may talk to the server: only the page at its own address."""

import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The key keeps out other users of this machine. Host and Origin keep out other sites in the user's browser."""

    def __init__(self, app: ASGIApp, host: str, key: str) -> None:
        self.app, self.host, self.key = app, host, key

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        key = scope["path"].removeprefix("/").partition("/")[0]
        return (
            hmac.compare_digest(key.encode(errors="replace"), self.key.encode())
            and headers.getlist("host") == [self.host]
            and headers.getlist("origin") in ([], [f"http://{self.host}"])
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = PlainTextResponse("Refused. Open the address that imgconv live printed.\n", 403)
        await (self.app if self._admits(scope) else refusal)(scope, receive, with_headers)
