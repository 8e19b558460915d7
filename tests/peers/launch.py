"""Runs the command in its arguments, then prints its output, wall time and peak memory as JSON.

On Linux a process's peak RSS starts from that of whatever spawned it, even across exec. The harness holds
hundreds of megabytes, so it spawns through this script, which holds about ten.
"""

import json
import os
import subprocess
import sys
import time

RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def main() -> int:
    start = time.perf_counter()
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        stdout = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    peak_mb = usage.ru_maxrss * RSS_UNIT_BYTES / 1e6
    json.dump({"seconds": seconds, "peak_mb": peak_mb, "stdout": stdout}, sys.stdout)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
