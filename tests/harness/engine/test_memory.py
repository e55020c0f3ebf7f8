import platform
import subprocess
import sys

import pytest

#: Every other block is freed, so the holes lie between blocks that are still in use.
FRAGMENTING = """
import sys, psutil
from harness.engine.memory import HeapWatch

blocks = [bytearray(b"x") * 100_000 for _ in range(2000)]
del blocks[::2]
before = psutil.Process().memory_info().rss
HeapWatch(float(sys.argv[1])).trim_if_near_allowance()
print(before - psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is trimmed")
@pytest.mark.parametrize(("allowance", "is_trimmed"), [(2e8, True), (2e10, False)])
def test_holes_in_the_heap_are_handed_back_only_when_memory_is_short(allowance, is_trimmed):
    command = [sys.executable, "-c", FRAGMENTING, str(allowance)]
    handed_back = int(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (handed_back > 5e7) == is_trimmed
