"""Failures that the user can act on."""


class UserError(Exception):
    """Wrong usage or unreadable input. Its text gives the cause and the next step. Exit status 2."""


class Unavailable(Exception):
    """A source did not answer, or refused. Its text gives the cause and the next step."""

    # The HTTP status of a refusal, and the least seconds before the next try.
    status = 0
    retry_after = 0.0
