"""The recent lines of one log, bounded in memory."""

from collections import deque

KEPT_LINES = 5000


class Tail:
    """A collector appends, and a log pane reads. Lines are raw: pass each through `clean` to show it."""

    def __init__(self, kept: int = KEPT_LINES) -> None:
        self.lines: deque[str] = deque(maxlen=kept)
        # Every line scanned so far. The last of `lines` has this number.
        self.total = 0
        # Why nothing is coming, such as "waiting for the file to appear".
        self.note = ""

    @property
    def dropped(self) -> int:
        return self.total - len(self.lines)
