"""Failures that the user can act on."""


class UserError(Exception):
    """Wrong usage or unreadable input. Its text gives the cause and the next step. Exit status 2."""


class Unavailable(Exception):
    """A source did not answer, or refused. Its text gives the cause and the next step."""
