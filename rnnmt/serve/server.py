"""Listening."""

import ipaddress
import logging
import socket
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from rnnmt.config import Hardware
from rnnmt.config.serving import ServeOptions
from rnnmt.config.translating import SearchOptions
from rnnmt.errors import RnnmtError, UsageError
from rnnmt.folder import StoredModel
from rnnmt.options import listed
from rnnmt.serve.app import MOST_BYTES, application
from rnnmt.serve.models import Model, Models
from rnnmt.text.lines import display_name, read_lines

logger = logging.getLogger("rnnmt")


def serve(folders: Sequence[Path], options: ServeOptions, search: SearchOptions, hardware: Hardware) -> None:
    """Until SIGTERM or Ctrl-C, after which the requests that were accepted are finished."""
    folders, pairs = folders or [StoredModel.default_folder()], listed(options.languages)
    if pairs and len(pairs) != len(folders):
        raise UsageError(f"there are {len(pairs)} --languages for {len(folders)} models: give one for each")
    keys = None
    if options.api_key_file is not None and not (
        keys := [*filter(None, map(str.strip, read_lines(options.api_key_file)))]
    ):
        raise RnnmtError(f"{display_name(options.api_key_file)} has no key: put one on each line")
    loaded = [
        Model(folder, pair, hardware, search)
        for folder, pair in zip(folders, pairs or [None] * len(folders), strict=True)
    ]
    app = application(Models(loaded), keys, listed(options.cors_origin), options.queue_size)
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family, backlog=1024)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise RnnmtError(
            f"cannot listen on {options.host}:{options.port}: {cause}; choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    host, port = listener.getsockname()[:2]
    if not keys and not ipaddress.ip_address(host).is_loopback:
        logger.warning("anyone who can reach %s may use this server: add --api-key-file", host)
    served = ", ".join(f"{model.source} to {model.target}" for model in loaded)
    logger.info("Serving %s at http://%s:%d", served, f"[{host}]" if ":" in host else host, port)
    # No access log, since a query string holds text and keys.
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        h11_max_incomplete_event_size=MOST_BYTES,
    )
    uvicorn.Server(config).run([listener])
