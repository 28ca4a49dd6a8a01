"""Real evidence that lives beside the checkout and is read in place."""

import os

import pytest

from tests.support.paths import CHECKOUT

SHARED = CHECKOUT.parent / "shared"


def shared(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        reason = f"../shared/{'/'.join(parts)} is absent"
        if os.environ.get("STALLWATCH_REQUIRE_SHARED"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path
