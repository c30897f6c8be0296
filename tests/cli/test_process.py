import platform
import subprocess
import sys

import pytest

# Large blocks are freed from between smaller ones that stay. Prints the megabytes that this leaves resident.
CHURN = """
import contextlib, io, numpy, psutil
from talk2move.cli.app import main

with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    main()
numpy.ones(2**24, "uint8")
start = psutil.Process().memory_info().rss
kept = [numpy.ones(size, "uint8") for _ in range(16) for size in (2**23, 2**19)][1::2]
print((psutil.Process().memory_info().rss - start) >> 20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left as they are")
@pytest.mark.parametrize(("command", "given_back"), [("eval", True), ("data", True), ("edit", False)])
def test_long_jobs_give_freed_memory_back(command, given_back):
    held = int(subprocess.check_output([sys.executable, "-c", CHURN, command, "--help"]))
    assert (held < 32) == given_back
