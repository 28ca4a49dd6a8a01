"""The debug log. Without one, logs and warnings go nowhere, since they would land on the dashboard."""

import logging
import os
import sys
from pathlib import Path

from collectors.errors import UserError
from diagnosis.text.sanitize import clean

_OURS = ("app", "collectors", "diagnosis", "simulator", "widgets")
_LONGEST_RECORD = 20_000


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return clean(super().format(record), _LONGEST_RECORD)


def set_up_logging(path: Path | None) -> None:
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    sys.unraisablehook = _log_unraisable
    logging.basicConfig(handlers=[_handler(path) if path else logging.NullHandler()], force=True)
    if path:
        # Libraries stay at warnings: at debug level they write out packets and headers.
        for name in _OURS:
            logging.getLogger(name).setLevel(logging.DEBUG)


def _handler(path: Path) -> logging.Handler:
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600))
        handler = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write the debug log {path}: {error.strerror}.") from None
    handler.setFormatter(_MaskingFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    return handler


def _log_unraisable(failure: "sys.UnraisableHookArgs") -> None:
    logging.getLogger(__name__).debug("%s", failure.err_msg or "ignored", exc_info=failure.exc_value)
