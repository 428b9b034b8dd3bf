"""Times runexp and its peers."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from environments import BENCH, WORK, peer_command, python, runexp

DATA = WORK / "data"
RESULTS = WORK / "results"


@dataclass(frozen=True)
class Timing:
    load: float
    fit: float
    score: float
    peak_bytes: int = 0

    @property
    def total(self) -> float:
        return self.load + self.fit


def prepare(workload: str) -> Path:
    DATA.mkdir(parents=True, exist_ok=True)
    subprocess.run([python(), str(BENCH / "generate.py"), workload, str(DATA)], check=True)
    return DATA / f"{workload}.toml"


def time_command(arguments: list[str], output: Path) -> tuple[float, int]:
    """The whole process's seconds and peak memory."""
    command = [runexp(), *arguments, "--out", str(RESULTS), "--quiet"]
    with output.open("w") as stdout:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=stdout).pid, 0)
        seconds = time.perf_counter() - started
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return seconds, usage.ru_maxrss * 1024


def time_runexp(spec: Path, *flags: str, keep_cache: bool = False) -> Timing:
    """All that is not loading counts as fitting: start-up, the cache and the reports too."""
    if not keep_cache:
        shutil.rmtree(RESULTS, ignore_errors=True)
    output = WORK / "output.json"
    seconds, peak_bytes = time_command([str(spec), "--json", *flags], output)
    printed = json.loads(output.read_text())
    load = json.loads(Path(printed["folder"], "run.json").read_text())["seconds"]["load"]
    return Timing(load, seconds - load, printed["summary"][0]["cv_mse"], peak_bytes)


def time_peer(peer: str, spec: Path) -> Timing:
    command = [*peer_command(peer), str(spec.with_suffix(".json"))]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Timing(**json.loads(printed.splitlines()[-1]))


def fastest(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.total)
