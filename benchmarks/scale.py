"""Time and memory of `train` on a thousand files and on ten thousand, read afresh and cached.

python benchmarks/scale.py FOLDER [--counts 1000 10000] [--bars 16]

The files are composed into FOLDER if they are not there yet. Needs Linux, for the memory figure.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

MUSICRNN = [sys.executable, "-m", "musicrnn"]


def memory_mb(pid: int) -> float:
    """Return what a process and its descendants hold, shared pages counted once."""
    total = 0.0
    with suppress(OSError, TypeError):
        total = (
            int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1e3
        )
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(memory_mb(int(child)) for child in children.read_text().split())
    return total


def measure(call: list[str], cache: str) -> str:
    began, peak = time.monotonic(), 0.0
    with tempfile.TemporaryFile("w+") as log:
        environment = os.environ | {"MUSICRNN_CACHE": cache}
        with subprocess.Popen(call, stdout=log, stderr=log, env=environment) as process:
            while process.poll() is None:
                peak = max(peak, memory_mb(process.pid))
                time.sleep(0.25)
        log.seek(0)
        said = log.read()
    assert process.returncode == 0, said
    read = next(line for line in said.splitlines() if line.startswith("Read in"))
    return f"{read} In all {time.monotonic() - began:.1f} s, {peak:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--bars", default="16")
    args = parser.parse_args()
    batches = [args.folder / f"{thousand:02}" for thousand in range(max(args.counts) // 1000)]
    for thousand, batch in enumerate(batches):
        if not batch.exists():
            options = ["-n", "1000", "--bars", args.bars, "--seed", f"{thousand}000", "-o", batch]
            subprocess.run([*MUSICRNN, "compose", *options], check=True, capture_output=True)
    for count in args.counts:
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch) / "model.safetensors"
            options = ["--from", "scratch", "--minutes", "0.15", "-o", model, "--force"]
            call = [*MUSICRNN, "train", *batches[: count // 1000], *options]
            for state in ("afresh", "cached"):
                print(f"{count:6} files, {state}: {measure(call, scratch)}", flush=True)
            print(f"{count:6} files, model file: {model.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
