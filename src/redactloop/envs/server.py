"""Serves an environment with OpenEnv's API and web UI, behind the limits that OpenEnv lacks."""

import ipaddress
import os
import socket
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import gradio
import uvicorn
from gradio.context import LocalContext
from openenv.core.env_server import ConcurrencyConfig
from openenv.core.env_server.gradio_ui import build_gradio_app
from openenv.core.env_server.web_interface import WebInterfaceManager, create_web_interface_app
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from redactloop.envs.kit import Kit
from redactloop.errors import InputError, RedactloopError
from redactloop.schema import first_problem

MAX_MESSAGE_BYTES = 2**20  # room for the longest action, with every character escaped
_IDLE_SECONDS = 600  # for a session that was opened over HTTP and never attached to
_BROWSER_TABS = 256


def make_app(
    kit: Kit,
    *,
    judge: str = "rules",
    max_sessions: int = 64,
    is_local: bool = True,
    origins: Collection[str] = (),
) -> ASGIApp:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    make_environment = kit.sessions(judge)

    def playground(shared: WebInterfaceManager, fields: Any, *_: Any) -> gradio.Blocks:
        tabs = _Tabs(shared, make_environment)
        return build_gradio_app(tabs, fields, shared.env.get_metadata(), is_chat_env=False)

    app = create_web_interface_app(
        make_environment,  # type: ignore[arg-type]  # OpenEnv wants a factory, despite its hint
        kit.action,
        kit.observation,
        env_name=kit.package,
        concurrency_config=ConcurrencyConfig(
            max_concurrent_envs=max_sessions, session_timeout=_IDLE_SECONDS
        ),
        gradio_builder=playground,
        show_default_tab=False,
    )
    for kind in (RedactloopError, ValidationError):
        app.add_exception_handler(kind, _as_response)
    return _OwnOrigin(RequestBodyLimitMiddleware(app, MAX_MESSAGE_BYTES), is_local, origins)


def _as_response(_: object, error: Exception) -> JSONResponse:
    if isinstance(error, ValidationError):
        return JSONResponse({"detail": first_problem(error)}, 422)
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, InputError) else 502)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from None


def serve(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, ws_max_size=MAX_MESSAGE_BYTES, log_level="warning", timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run([listener])


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _OwnOrigin:
    """Any page may open a WebSocket to any server, so the server has to check who asks."""

    def __init__(self, app: ASGIApp, is_local: bool, others: Collection[str]) -> None:
        self._app = app
        self._is_local = is_local
        self._others = {origin.lower().rstrip("/") for origin in others}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and not self._allows(Headers(scope=scope)):
            refusal = PlainTextResponse("requests from another origin are refused", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)

    def _allows(self, headers: Headers) -> bool:
        if "origin" not in headers or headers["origin"].lower() in self._others:
            return True
        try:
            origin = urlsplit(headers["origin"])
        except ValueError:
            return False
        # A foreign name that resolves to this machine would match its own Host header.
        is_rebound = self._is_local and not is_loopback(origin.hostname)
        return origin.netloc == headers.get("host") and not is_rebound


class _Tabs:
    """Gives each browser tab its own episode, where OpenEnv's playground shares one among all."""

    def __init__(self, shared: WebInterfaceManager, make_environment: Callable[[], Any]) -> None:
        self._shared = shared
        self._own = lru_cache(_BROWSER_TABS)(
            lambda _: WebInterfaceManager(
                make_environment(), shared.action_cls, shared.observation_cls, shared.metadata
            )
        )

    def __getattr__(self, name: str) -> Any:
        request = LocalContext.request.get(None)
        return getattr(self._own(request.session_hash) if request else self._shared, name)
