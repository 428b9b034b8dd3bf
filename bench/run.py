#!/usr/bin/env python3
"""Runs runexp beside its peers, checks that their scores agree, and prints Markdown tables.

It builds runexp, unless the variable RUNEXP names a binary.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from functools import partial

import cluster
import first_run
import growth
import overheads
import workloads
from compare import compare
from environments import peer_kernel, runexp
from scoreboard import Scoreboard

SMALLEST_MEAN = 8.0

Step = Callable[[Scoreboard], None]
GROUPS: dict[str, dict[str, Step]] = {
    group: {workload.name: partial(compare, workload) for workload in members}
    for group, members in workloads.GROUPS.items()
}
GROUPS["papers"]["html"] = overheads.html
GROUPS["cluster"] = {
    "shards": cluster.shards,
    "replicates": cluster.replicates,
    "huge": partial(compare, workloads.WORKLOADS["huge"]),
    "estimates": cluster.estimates,
}
GROUPS["first-run"] = {
    "reported-tables": partial(first_run.compare, first_run.REPORTED),
    "tuning-tables": partial(first_run.compare, first_run.TUNING),
}
GROUPS["growth"] = {"fits": growth.fits, "formats": growth.formats, "commands": growth.commands}
GROUPS["overheads"] = {
    "cache": overheads.cache,
    "predict": overheads.predict,
    "threads": overheads.threads,
    "latency": overheads.latency,
}
STEPS = {name: step for steps in GROUPS.values() for name, step in steps.items()}


def parse() -> tuple[list[str], Scoreboard]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{group}: {', '.join(steps)}" for group, steps in GROUPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="groups or their members, below; default: all")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    parser.add_argument("--ours", action="store_true", help="time runexp alone")
    arguments = parser.parse_args()
    names = [name for given in arguments.names or GROUPS for name in GROUPS.get(given, [given])]
    if unknown := set(names) - set(STEPS):
        parser.error(f"unknown names: {', '.join(sorted(unknown))}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return list(dict.fromkeys(names)), Scoreboard(arguments.repeats, not arguments.ours)


def report_mean(board: Scoreboard) -> None:
    if ratios := [board.ratios[name] for name in GROUPS["standard"] if name in board.ratios]:
        mean, wanted = statistics.geometric_mean(ratios), len(GROUPS["standard"])
        print(f"\nGeometric mean of {len(ratios)} of the {wanted} standard workloads: {mean:.1f}×")
        if len(ratios) == wanted:
            board.expect(mean >= SMALLEST_MEAN, f"the geometric mean is under {SMALLEST_MEAN:g}×")


def main() -> None:
    names, board = parse()
    # A failed build should stop the run, not count against every workload.
    runexp()
    if board.with_peers:
        print(f"NumPy's BLAS kernel: {peer_kernel()}")
    for name in names:
        with board.attempt(name):
            STEPS[name](board)
    report_mean(board)
    sys.exit("\n".join(["", "Missed:", *board.misses]) if board.misses else 0)


if __name__ == "__main__":
    main()
