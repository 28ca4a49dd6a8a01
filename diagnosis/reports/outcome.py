from datetime import datetime

from diagnosis.rollout.status import POOLS_FOLLOW_WITHIN, RolloutState, RolloutStatus
from diagnosis.view import View

__all__ = ["POOLS_FOLLOW_WITHIN", "RolloutState", "RolloutStatus", "outcome"]


def outcome(view: View, now: datetime) -> RolloutStatus:
    return view.diagnosis.status
