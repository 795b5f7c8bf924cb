"""The time and peak memory of each stage, through `dvc repro`.

Run `python -m benchmarks.stages PROJECT` on a project that `ghost init` has just made.
"""

import argparse
import os
import subprocess
from pathlib import Path
from time import perf_counter

from ghost_encoder.params import read_yaml


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    project = parser.parse_args().project
    print("| Stage | Seconds | CPU seconds | Peak GB |\n|---|--:|--:|--:|")
    # dvc.yaml lists each stage after those that it needs.
    for stage in read_yaml(project / "dvc.yaml")["stages"]:
        start = perf_counter()
        process = subprocess.Popen(["dvc", "repro", "-q", "-s", stage], cwd=project, stdout=2)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{stage} failed.")
        seconds, cpu = perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(
            f"| `{stage}` | {seconds:.0f} | {cpu:.0f} | {usage.ru_maxrss / 1e6:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
