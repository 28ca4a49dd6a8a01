"""Durations as Go writes them, and as people type them."""

import re
from datetime import timedelta

LONGEST = timedelta(days=3650)

_GO_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 0.001, "s": 1, "m": 60, "h": 3600}
_TYPED_UNITS = _GO_UNITS | {"d": 86400}
_NUMBER = r"[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20}"
_PART = re.compile(rf"({_NUMBER})([nuµμm]s|[smhd])")


def go_duration(text: str) -> timedelta | None:
    """What Go's time.ParseDuration reads, such as 5m0s or -1.5h, cut to LONGEST. None for other text."""
    digits = text[1:] if text.startswith(("+", "-")) else text
    seconds = 0 if digits == "0" else _seconds(digits, _GO_UNITS)
    if seconds is None:
        return None
    length = timedelta(seconds=min(seconds, LONGEST.total_seconds()))
    return -length if text.startswith("-") else length


def parse_duration(text: str) -> timedelta:
    """For what people type: Go's spelling, plus days and bare seconds, never negative. Raises ValueError."""
    spelled = text.replace(" ", "").lower()
    seconds = _seconds(spelled + "s" if re.fullmatch(_NUMBER, spelled) else spelled, _TYPED_UNITS)
    if seconds is None:
        raise ValueError(f"{text!r} is not a duration. Write it like 90s, 3m or 1h30m.")
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{text!r} is too long. The most is {LONGEST.days}d.")
    return timedelta(seconds=seconds)


def _seconds(text: str, units: dict[str, float]) -> float | None:
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in units for _, unit in parts):
        return None
    return sum(float(number) * units[unit] for number, unit in parts)
