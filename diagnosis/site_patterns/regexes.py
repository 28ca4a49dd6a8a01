"""Goes when its last caller uses TimedRegex."""

from diagnosis.site_patterns.timed_regex import TimedRegex

safe_regex = TimedRegex
