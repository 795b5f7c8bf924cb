"""Every GPU test and benchmark, one after another. Run `make gpu`; it needs no DVC or download."""

import subprocess
import sys
from time import perf_counter

import torch

TESTS = ["pytest", "-q", "-m", "gpu", "tests/acestep", "tests/audio", "tests/probing"]
BENCHMARKS = ["generation", "audio", "probing"]


def main():
    if not torch.cuda.is_available():
        raise SystemExit("torch sees no GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    failed = False
    for command in [TESTS, *([f"benchmarks.{name}", "--device", "cuda"] for name in BENCHMARKS)]:
        print(f"\n## {' '.join(command)}\n", flush=True)
        start = perf_counter()
        failed |= subprocess.run([sys.executable, "-m", *command]).returncode != 0
        print(f"({perf_counter() - start:.0f} s)", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
