"""The saved cases, by their own scorer, through the installed command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shared import shared


@pytest.mark.shared
@pytest.mark.timeout(480)
def test_every_case_gets_its_expected_answer():
    environment = os.environ | {"STALLWATCH": str(Path(sys.executable).with_name("stallwatch"))}
    scored = subprocess.run(
        [sys.executable, shared("cases", "score")], env=environment, capture_output=True, text=True
    )
    assert scored.returncode == 0, scored.stdout + scored.stderr
