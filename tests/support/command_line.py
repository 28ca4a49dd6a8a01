"""Runs the command line: in this process for speed, or as the installed program."""

import contextlib
import io
import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from app.cli import main as cli
from app.cli import runner

PROGRAM = str(Path(sys.executable).with_name("stallwatch"))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def cluster(self):
        (only,) = self.json["clusters"]
        return only

    @property
    def patterns(self):
        return [finding["pattern"] for cluster in self.json["clusters"] for finding in cluster["findings"]]


def stallwatch(*args, stdin=b""):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    root = logging.getLogger()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch.object(sys, "unraisablehook"),
        mock.patch.object(root, "handlers", []),
        mock.patch.object(logging, "raiseExceptions"),
    ):
        try:
            status = runner.run(cli.commands, [str(arg) for arg in args], "stallwatch")
        finally:
            logging.captureWarnings(False)
            for handler in root.handlers:
                handler.close()
    return Result(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def check(*paths, flags=(), stdin=b""):
    """`check -o json` of saved input."""
    return stallwatch("check", "-o", "json", *(f"--from={path}" for path in paths), *flags, stdin=stdin)


def spawn(*args, program=PROGRAM, **options):
    done = subprocess.run(
        [program, *map(str, args)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr
    return Result(done.returncode, done.stdout, done.stderr)
