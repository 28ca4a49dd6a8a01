"""The times in an object that had passed when it was saved. The latest dates the evidence."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from collectors.saved.kinds import mapping
from diagnosis.text.times import parse_time

# A time further ahead than this is a wrong clock's, or no event's.
CLOCK_ERROR = timedelta(days=1)

# Not an expiry or a deadline, which lie ahead.
_PAST = frozenset(
    {
        *("creationTimestamp", "time", "timestamp", "lastUpdated", "lastUpdateTime", "renewTime"),
        *("lastTransitionTime", "lastHeartbeatTime", "lastProbeTime", "lastScheduleTime"),
        *("firstTimestamp", "lastTimestamp", "eventTime", "lastObservedTime"),
        *("startTime", "startedAt", "finishedAt", "completionTime"),
        *("nodeDrainStartTime", "waitForNodeVolumeDetachStartTime"),
    }
)
_NO_TIMES = frozenset({"fieldsV1", "labels", "annotations", "images", "data"})
_DEEPEST = 6


def latest_time(found: dict[str, Any]) -> datetime | None:
    metadata, now = mapping(found.get("metadata")), datetime.now(UTC) + CLOCK_ERROR
    # Of a spec, only a Lease's time has passed. A pod's deletionTimestamp is the end of its grace period.
    texts = [*_texts({**found, "spec": {"renewTime": mapping(found.get("spec")).get("renewTime")}}, 0)]
    if not metadata.get("deletionGracePeriodSeconds") and isinstance(metadata.get("deletionTimestamp"), str):
        texts.append(metadata["deletionTimestamp"])
    return max((time for time in map(parse_time, set(texts)) if time and time <= now), default=None)


def _texts(value: dict[str, Any] | list[Any], depth: int) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
        if isinstance(item, str):
            if key in _PAST:
                yield item
        elif isinstance(item, dict | list) and depth < _DEEPEST and key not in _NO_TIMES:
            yield from _texts(item, depth + 1)
