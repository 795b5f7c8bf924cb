"""Every GPU test and benchmark. Run `make gpu`; it needs no DVC or download."""

import subprocess
import sys
from time import perf_counter

import torch

COMPILING_TESTS = ["tests/acestep/test_oracle.py", "tests/acestep/test_model.py"]
OTHER_TESTS = ["tests/acestep/lm", "tests/audio", "tests/probing"]
BENCHMARKS = ["generation", "audio", "probing"]


def start(*command):
    return subprocess.Popen([sys.executable, "-m", *command])


def main():
    if not torch.cuda.is_available():
        raise SystemExit("torch sees no GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    began = perf_counter()
    # Side by side, since ACE-Step's tests spend their time compiling.
    groups = [*([file] for file in COMPILING_TESTS), OTHER_TESTS]
    tests = [start("pytest", "-q", "-m", "gpu", *paths) for paths in groups]
    statuses = [process.wait() for process in tests]
    for name in BENCHMARKS:
        print(f"\n## {name}, after {perf_counter() - began:.0f} s\n", flush=True)
        statuses.append(start(f"benchmarks.{name}", "--device", "cuda").wait())
    print(f"\n{perf_counter() - began:.0f} s in all.")
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
