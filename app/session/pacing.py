"""How long a session rests between two passes of diagnosis. Changes that arrive meanwhile share one pass."""

from time import monotonic

# After a pass we rest this many times its length, which caps diagnosis at a share of one core.
REST_FACTOR = 4
LONGEST_REST_SECONDS = 0.25
# A lone change and the first lists are diagnosed at once. Changes that never stop, as in a drain, at this rate.
BURST = 20
PASSES_PER_SECOND = 9


class Pacer:
    def __init__(self) -> None:
        self._credit = float(BURST)
        self._at = monotonic()

    def rest_after(self, spent: float) -> float:
        now = monotonic()
        self._credit = min(BURST, self._credit + (now - self._at) * PASSES_PER_SECOND) - 1
        self._at = now
        return max(min(spent * REST_FACTOR, LONGEST_REST_SECONDS), -self._credit / PASSES_PER_SECOND)
