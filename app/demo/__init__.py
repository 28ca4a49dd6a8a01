"""A simulated Tanzu estate on loopback. `running` serves a scenario."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.demo.estate import Demo, running

__all__ = ["Demo", "running"]


def __getattr__(name: str) -> Any:
    # The servers bring aiohttp and asyncssh, which a look at the scenarios has no use for.
    if name not in __all__:
        raise AttributeError(name)
    from app.demo import estate

    return getattr(estate, name)
