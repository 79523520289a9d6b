"""Who may ask, and how much they may send."""

import asyncio
import ipaddress
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from regdiag.inputs.limits import MEGABYTE, Limits

LARGEST_BODY = 64 * MEGABYTE
LIMITS = Limits(rows=2_000_000, columns=1_000, cells=30_000_000, unpacked_bytes=128 * MEGABYTE)
# Requests at work, requests at work or waiting, and the bytes of all their bodies.
AT_WORK, ADMITTED, HELD_BYTES = 2, 32, 512 * MEGABYTE
UPLOAD_SECONDS = 120


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(request: Request, token: str | None, *, on_loopback: bool) -> HTTPException | None:
    # A web page can point its own name at 127.0.0.1, so the name must be checked as well as the address.
    if on_loopback and not is_loopback(_host_name(request.headers.get("host", ""))):
        return HTTPException(403, "This server answers only to localhost, 127.0.0.1 and [::1].")
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and secrets.compare_digest(offered.encode("latin-1"), token.encode())):
        return HTTPException(401, "Send the token as: Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
    return None


def _host_name(header: str) -> str:
    try:
        parts = urlsplit(f"//{header}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == header and "@" not in header else ""


@dataclass
class Queue:
    """A bounded line of requests. Only the event loop touches it, so it needs no lock."""

    admitted: int = 0
    held: int = 0
    working: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_WORK))

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[bytes]:
        """Take in the body, wait for a free worker, and give the body."""
        most = LARGEST_BODY // MEGABYTE
        too_large = HTTPException(413, f"The body is over {most} MB. Send a part, or use the command.")
        busy = HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
            raise too_large
        if self.admitted >= ADMITTED:
            raise busy
        self.admitted += 1
        chunks, size = [], 0
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    size, self.held = size + len(chunk), self.held + len(chunk)
                    if size > LARGEST_BODY or self.held > HELD_BYTES:
                        raise too_large if size > LARGEST_BODY else busy
            async with self.working:
                yield b"".join(chunks)
        except TimeoutError:
            raise HTTPException(408, f"The body did not arrive within {UPLOAD_SECONDS} seconds.") from None
        finally:
            self.admitted, self.held = self.admitted - 1, self.held - size
