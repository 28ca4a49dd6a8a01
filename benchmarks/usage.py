"""What a command costs. Linux counts a parent's memory in its child's peak, so a small parent starts it."""

import json
import resource
import subprocess
import sys
from time import monotonic
from typing import NamedTuple


class Usage(NamedTuple):
    status: int
    seconds: float
    cpu_seconds: float
    peak_mib: float


def usage_of(command: list[str], address_space: int) -> Usage:
    parent = [sys.executable, "-I", "-S", __file__, str(address_space), *command]
    return Usage(*json.loads(subprocess.check_output(parent)))


def _run(command: list[str], address_space: int) -> Usage:
    resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
    began = monotonic()
    status = subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Usage(status, monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[2:], int(sys.argv[1]))))
