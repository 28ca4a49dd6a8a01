"""The benchmark's measure of another process."""

import sys

from benchmarks.usage import usage_of

MIB = 1 << 20


def allocating(mib):
    return [sys.executable, "-c", f"b'x' * {mib * MIB}"]


def test_the_peak_is_the_commands_own_however_large_the_benchmark_is():
    ballast = b"x" * (150 * MIB)
    usage = usage_of(allocating(50), 1024 * MIB)
    assert usage.status == 0
    assert 50 < usage.peak_mib < len(ballast) / MIB


def test_the_cap_on_memory_applies_to_the_command():
    assert usage_of(allocating(300), 200 * MIB).status == 1
