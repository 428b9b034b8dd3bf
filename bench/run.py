#!/usr/bin/env python3
"""Runs runexp beside its peers, checks that their scores agree, and prints Markdown tables."""

import argparse
import statistics
import sys

from environments import WORK
from measure import fastest, prepare, time_command, time_peer, time_runexp
from workloads import WORKLOADS, Workload

SMALLEST_RATIO = 2.0
SCORE_TOLERANCE = 0.003


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def compare(workload: Workload, repeats: int, misses: list[str]) -> float:
    """Prints the workload's row, and returns the smaller of its two ratios."""
    spec = prepare(workload.name)
    peers = {peer: time_peer(peer, spec) for peer in workload.peers}
    # Only a peer that could turn out the fastest is worth repeating.
    cutoff = 1.3 * min(timing.total for timing in peers.values())
    ours = time_runexp(spec)
    for _ in range(repeats - 1):
        for peer in [peer for peer in peers if peers[peer].total < cutoff]:
            peers[peer] = fastest([peers[peer], time_peer(peer, spec)])
        ours = fastest([ours, time_runexp(spec)])
    fit_ratio = min(timing.fit for timing in peers.values()) / ours.fit
    total_ratio = min(timing.total for timing in peers.values()) / ours.total
    disagreement = max(abs(timing.score / ours.score - 1) for timing in peers.values())
    ranked = sorted(peers.items(), key=lambda item: item[1].fit)
    row(
        workload.name,
        f"{ours.load:.3f} + {ours.fit:.3f}",
        f"{ours.peak_bytes / 1e6:.0f}",
        ", ".join(f"{peer} {timing.load:.2f} + {timing.fit:.2f}" for peer, timing in ranked),
        f"{fit_ratio:.1f}×",
        f"{total_ratio:.1f}×",
        f"{disagreement:.0e}",
    )
    if min(fit_ratio, total_ratio) < SMALLEST_RATIO:
        misses.append(f"{workload.name} is under {SMALLEST_RATIO:g}× the fastest peer")
    if disagreement > SCORE_TOLERANCE:
        misses.append(f"{workload.name}: the scores differ by {disagreement:.2%}")
    if workload.name == "tall" and ours.peak_bytes > 2 * 8 * workload.rows * workload.columns:
        misses.append("tall needs more than twice the memory of its data")
    return min(fit_ratio, total_ratio)


def time_cache(repeats: int, misses: list[str]) -> None:
    header("Workload", "No cache (s)", "First run (s)", "Overhead", "Rerun: load + rest (s)")
    for name in ["tall", "wide", "grid", "poly", "ridge"]:
        spec = prepare(name)
        pairs = [(time_runexp(spec, "--no-cache"), time_runexp(spec)) for _ in range(5 * repeats)]
        plain, first = (statistics.median(pair[i].total for pair in pairs) for i in (0, 1))
        rerun = fastest([time_runexp(spec, keep_cache=True) for _ in range(repeats)])
        overhead = first / plain - 1
        cells = f"{plain:.3f}", f"{first:.3f}", f"{overhead:+.1%}"
        row(name, *cells, f"{rerun.load:.3f} + {rerun.fit:.3f}")
        if overhead >= 0.05:
            misses.append(f"the cache adds 5% or more to {name}")
        if rerun.fit > 0.05:
            misses.append(f"a cached rerun of {name} takes over 50 ms beyond loading")


def time_predict(repeats: int, misses: list[str]) -> None:
    spec = prepare("million")
    load = fastest([time_runexp(spec) for _ in range(repeats)]).load
    command = ["predict", "million", str(spec.with_name(f"{WORKLOADS['million'].data_name}.csv"))]
    seconds, peak_bytes = min(time_command(command, WORK / "output.csv") for _ in range(repeats))
    header("Rows × columns", "`predict` (s)", "Loading alone (s)", "Peak memory (MB)")
    row("1,000,000 × 20", f"{seconds:.3f}", f"{load:.3f}", f"{peak_bytes / 1e6:.0f}")
    if seconds > 1.5 * load or peak_bytes > 50e6:
        misses.append("predict takes over 1.5 times as long as loading, or over 50 MB")


def main() -> None:
    features = {"cache": time_cache, "predict": time_predict}
    known = [name for name, workload in WORKLOADS.items() if workload.peers] + list(features)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    arguments = parser.parse_args()
    names = arguments.names or known
    if unknown := set(names) - set(known):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")

    misses: list[str] = []
    if workloads := [WORKLOADS[name] for name in names if name in WORKLOADS]:
        times = "runexp: load + fit (s)", "Peak (MB)", "Peers: load + fit (s)"
        header("Workload", *times, "Fit", "Load + fit", "Scores differ")
        ratios = {workload: compare(workload, arguments.repeats, misses) for workload in workloads}
        if standard := [ratio for workload, ratio in ratios.items() if workload.standard]:
            mean = statistics.geometric_mean(standard)
            print(f"\nGeometric mean of {len(standard)} standard workloads: {mean:.1f}×")
    for name in [name for name in names if name in features]:
        features[name](arguments.repeats, misses)
    sys.exit("\n".join(["", "Missed:", *misses]) if misses else 0)


if __name__ == "__main__":
    main()
