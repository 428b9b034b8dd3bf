"""Times runexp and its peers."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from environments import WORK, peer_command, runexp


@dataclass(frozen=True)
class Usage:
    """Of a whole process."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Timing:
    load: float
    fit: float
    # By model, then by dataset, with their standard errors.
    scores: Sequence[float] = ()
    errors: Sequence[float] = ()
    peak_bytes: int = 0

    @property
    def total(self) -> float:
        return self.load + self.fit


@cache
def scratch() -> "tempfile.TemporaryDirectory[str]":
    """Holds the results until the benchmark exits."""
    return tempfile.TemporaryDirectory(prefix="results-", dir=WORK)


def clear_results() -> None:
    shutil.rmtree(Path(scratch().name, "results"), ignore_errors=True)


def time_command(*arguments: str | Path, place: str = "") -> Usage:
    folder = Path(place or scratch().name)
    command = [runexp(), *arguments, "--out", folder / "results", "--quiet"]
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        reason = (folder / "stderr").read_text().strip().partition("\n")[0]
        raise RuntimeError(f"runexp exited with {process.returncode}: {reason}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def time_together(copies: int, *arguments: str | Path) -> float:
    """The mean seconds of equal commands that run at once and share nothing."""
    with tempfile.TemporaryDirectory(dir=scratch().name) as parent, ThreadPoolExecutor() as pool:
        places = [tempfile.mkdtemp(dir=parent) for _ in range(copies)]
        usages = pool.map(lambda place: time_command(*arguments, place=place), places)
        return sum(usage.seconds for usage in usages) / copies


def printed() -> Any:
    """The last command's JSON."""
    return json.loads(Path(scratch().name, "stdout").read_text())


def time_runexp(spec: Path, *flags: str, score: str = "", keep_cache: bool = False) -> Timing:
    """All that is not loading counts as fitting: start-up, the cache and the reports too."""
    if not keep_cache:
        clear_results()
    usage, result = time_command(spec, "--json", *flags), printed()
    load = json.loads(Path(result["folder"], "run.json").read_text())["seconds"]["load"]
    models = [row["model"] for row in result["summary"]]
    rows = sorted(result["summary"], key=lambda row: models.index(row["model"]))
    scores = [row[score] for row in rows] if score else []
    return Timing(load, usage.seconds - load, scores, peak_bytes=usage.peak_bytes)


def time_peer(peer: str, spec: Path) -> Timing:
    command = [*peer_command(peer), str(spec.with_suffix(".json"))]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        raise RuntimeError(f"{peer} failed: {finished.stderr.strip()[-500:]}")
    return Timing(**json.loads(finished.stdout.splitlines()[-1]))


def fastest(timings: Iterable[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.total)
