"""Starting the service."""

import os
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import uvicorn

from regdiag.errors import InputError
from regdiag.plugins import load_plugins
from regdiag.review.names import check_names
from regdiag.service.app import make_app
from regdiag.service.guards import is_loopback
from regdiag.settings import make_settings

TOKEN = "REGDIAG_TOKEN"


def serve(host: str, port: int, config: Mapping[str, Any]) -> None:
    settings = make_settings(config)
    check_names(settings, plugins := load_plugins(settings.plugins))
    config = {**config, "plugins": plugins}  # So that their files run once.
    token = os.environ.get(TOKEN, "").strip() or None
    if not is_loopback(host) and not token:
        raise InputError(
            f"Other machines could reach {host or 'every address'}. Set {TOKEN} to a secret that each request must"
            " carry."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error}. Change --host or --port.") from None
    app = make_app(config, token, on_loopback=is_loopback(host))
    address = f"[{host}]" if ":" in host else host
    with suppress(OSError):  # A full log must not stop the service.
        print(f"Serving on http://{address}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    # No access log: a query holds column names, filters and notes.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)).run([listener])
