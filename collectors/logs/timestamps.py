"""Reads the timestamp that a log line carries, in the formats of nodes and controllers."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = "|".join(_MONTHS)
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_CLOCK = r"(?P<clock>\d\d:\d\d:\d\d(?:\.\d+)?)"

# Only these places count: a time further into a line is one that the message talks about.
_LEADING = re.compile(rf"""\s*(?:[!+]{{3}} |\[pod/\S+\] |time="|[A-Z][a-z]{{2}} )?\[?({_ISO})""")
_JSON = re.compile(rf'"(?:ts|time|timestamp)":\s*(?:"({_ISO})"|(\d{{9,13}}(?:\.\d+)?|\d\.\d+e\+?\d\d?))')
_KLOG = re.compile(rf"(?:^|\s)[IWEF](?P<month>\d\d)(?P<day>\d\d) {_CLOCK} ")
_SYSLOG = re.compile(rf"(?P<month>{_MONTH}) +(?P<day>\d\d?) {_CLOCK} ")
_CLOUD_INIT = re.compile(
    rf"Cloud-init v\. .{{0,80}} at \w+, (\d\d) ({_MONTH}) (\d{{4}}) (\S{{8}}) ([+-]\d{{4}})"
)


def line_time(text: str, now: datetime) -> datetime | None:
    """A time with no zone is UTC, as on nodes. One with no year is the latest that is not far ahead."""
    try:
        found = _parse(text[:300], now)
        return found and (found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC))
    except (ValueError, OverflowError, OSError):
        return None


def _parse(text: str, now: datetime) -> datetime | None:
    if match := _LEADING.match(text):
        return datetime.fromisoformat(match[1])
    if match := _SYSLOG.match(text):
        return _without_year(_MONTHS.index(match["month"]) + 1, int(match["day"]), match["clock"], now)
    if match := _KLOG.search(text, 0, 120):
        return _without_year(int(match["month"]), int(match["day"]), match["clock"], now)
    if match := _JSON.search(text):
        if match[1]:
            return datetime.fromisoformat(match[1])
        # Kubernetes components count milliseconds, and zap seconds.
        number = float(match[2])
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    if match := _CLOUD_INIT.search(text):
        day, month, year, clock, zone = match.groups()
        return datetime.fromisoformat(f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}")
    return None


def _without_year(month: int, day: int, clock: str, now: datetime) -> datetime | None:
    for year in range(now.year + 1, now.year - 5, -1):
        try:
            candidate = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}Z")
        except ValueError:  # The 29th of February needs a leap year.
            continue
        if candidate - now < timedelta(days=2):
            return candidate
    return None
