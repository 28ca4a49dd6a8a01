"""The time as the management cluster tells it, so that ages survive a wrong local clock."""

from datetime import UTC, datetime, timedelta

# A Date header counts whole seconds and takes time to arrive, so a smaller gap means nothing.
TOLERANCE = timedelta(seconds=3)


class Clock:
    def __init__(self) -> None:
        self.offset = timedelta()

    def now(self) -> datetime:
        return datetime.now(UTC) + self.offset

    def observe(self, server_time: datetime) -> None:
        """Takes the Date of a reply that came back promptly."""
        gap = server_time + timedelta(seconds=0.5) - self.now()
        if abs(gap) > TOLERANCE:
            self.offset += gap


class SetClock(Clock):
    """Stands still until it is set: the clock of saved input and of a replay."""

    def __init__(self, time: datetime) -> None:
        super().__init__()
        self.time = time

    def now(self) -> datetime:
        return self.time
