"""Imports are most of the time to the first pod, so they are made as cheap as they can be."""

import asyncio
import contextlib
import gc
import os
from collections.abc import Iterator
from importlib import import_module


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Modules live for ever, so searching them for garbage is wasted, now and in each later collection."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


async def import_live() -> None:
    """On a thread, so that keys are answered meanwhile."""
    with importing():
        await asyncio.to_thread(_import_live)


def _import_live() -> None:
    # For connectors that we never use, aiohttp would parse the system's certificates twice as it loads.
    with _environment("SSL_CERT_FILE", os.devnull):
        import_module("aiohttp")
    for module in ("app.session.build", "app.output.notify", "collectors.live.feed"):
        import_module(module)
    from diagnosis.patterns import built_in

    built_in()


@contextlib.contextmanager
def _environment(name: str, value: str) -> Iterator[None]:
    before, os.environ[name] = os.environ.get(name), value
    try:
        yield
    finally:
        del os.environ[name]
        os.environ.update({} if before is None else {name: before})
