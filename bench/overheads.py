"""What runexp costs beyond fitting, and how it uses a second thread."""

import statistics
from pathlib import Path

from environments import DATA
from measure import fastest, time_command, time_runexp, time_together
from scoreboard import Scoreboard, megabytes
from specs import facts, prepare, write
from workloads import TALL, WORKLOADS

LINEAR = ["tall", "wide", "grid", "poly", "ridge"]


def without_and_with(spec: Path, flags: list[str], repeats: int) -> tuple[float, float]:
    """Median seconds with the flags that switch a feature off, and without them, taking turns."""
    pairs = [(time_runexp(spec, *flags).total, time_runexp(spec).total) for _ in range(5 * repeats)]
    return statistics.median(off for off, _ in pairs), statistics.median(on for _, on in pairs)


def cache(board: Scoreboard) -> None:
    for name in LINEAR:
        spec = prepare(WORKLOADS[name])
        plain, first = without_and_with(spec, ["--no-cache"], board.repeats)
        rerun = fastest(time_runexp(spec, keep_cache=True) for _ in range(board.repeats))
        board.row(
            {
                "Workload": name,
                "No cache (s)": f"{plain:.3f}",
                "First run (s)": f"{first:.3f}",
                "Overhead": f"{first / plain - 1:+.1%}",
                "Rerun: load + rest (s)": f"{rerun.load:.3f} + {rerun.fit:.3f}",
            }
        )
        board.expect(first < 1.05 * plain, f"the cache adds 5% or more to {name}")
        board.expect(rerun.fit <= 0.05, f"a cached rerun of {name} takes over 50 ms beyond loading")


def html(board: Scoreboard) -> None:
    for name in ["tall", "wide", "grid", "logistic", "nested", "sweep"]:
        with board.attempt(f"the HTML report of {name}"):
            spec = prepare(WORKLOADS[name])
            plain, full = without_and_with(spec, ["--set", "report.html=false"], board.repeats)
            added = f"{1e3 * (full - plain):+.0f} ms, {full / plain - 1:+.1%}"
            board.row({"Workload": name, "Without HTML (s)": f"{plain:.3f}", "HTML adds": added})
            is_cheap = full - plain < max(0.03, 0.05 * plain)
            board.expect(is_cheap, f"the HTML report adds over 5% and over 30 ms to {name}")


def predict(board: Scoreboard) -> None:
    workload, repeats = WORKLOADS["million"], range(board.repeats)
    assert workload.data is not None
    load = fastest(time_runexp(prepare(workload)) for _ in repeats).load
    runs = [time_command("predict", workload.name, DATA / workload.data.file) for _ in repeats]
    best = min(runs, key=lambda usage: usage.seconds)
    board.row(
        {
            "`predict` on a million rows (s)": f"{best.seconds:.3f}",
            "Loading alone (s)": f"{load:.3f}",
            "Peak (MB)": megabytes(best.peak_bytes),
        }
    )
    board.expect(best.seconds <= 1.5 * load, "predict takes over 1.5 times as long as loading")
    board.expect(best.peak_bytes <= 50e6, "predict peaks over 50 MB")


def one_job() -> Path:
    """A single fit, which leaves no folds or candidates to share out."""
    model = {"penalty": "l1", "alpha": facts(WORKLOADS["tall"])["strongest"] / 100}
    dataset = {"path": TALL.file, "target": "y", "drop": ["fold"]}
    return write("one-job", {"dataset": [dataset], "model": [model], "cv": {"scheme": "none"}})


def threads(board: Scoreboard) -> None:
    usual = ["one-job", "tall", "wide", "wide-enet", "grid", "ridge", "logistic", "knn", "tree"]
    for name in [*usual, "logistic-columns", "multinomial-even", "knn-columns"]:
        with board.attempt(f"threads on {name}"):
            spec = prepare(WORKLOADS[name]) if name in WORKLOADS else one_job()
            # In turns, so that all share any disturbance.
            turns = [(1, "1"), (1, "2"), (2, "1")] * 3 * board.repeats
            seconds = [time_together(copies, spec, "--threads", count) for copies, count in turns]
            one, two, apart = (min(seconds[turn::3]) for turn in range(3))
            board.row(
                {
                    "Workload": name,
                    "One thread (s)": f"{one:.3f}",
                    "Two (s)": f"{two:.3f}",
                    "Speed-up": f"{one / two:.2f}×",
                    # What the machine gives work that needs no sharing out.
                    "Two processes": f"{2 * one / apart:.2f}×",
                }
            )
            board.expect(one >= 1.7 * two, f"two threads are under 1.7× one on {name}")


def latency(board: Scoreboard) -> None:
    dataset = {"generator": "polynomial", "coefficients": [15, 1, -1], "rows": 40}
    models = [{"penalty": penalty} for penalty in ["none", "l1", "l2"]]
    spec = write("tiny", {"dataset": [dataset], "features": {"degree": 3}, "model": models})
    seconds = statistics.median(time_runexp(spec).total for _ in range(20 * board.repeats))
    board.row({"A tiny experiment, start to exit (ms)": f"{1e3 * seconds:.1f}"})
    board.expect(seconds < 0.02, "a tiny experiment takes 20 ms or more")
