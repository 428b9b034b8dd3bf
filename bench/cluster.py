"""What large studies need: balanced shards, and memory that is bounded and foreseen."""

from pathlib import Path

from measure import clear_results, printed, time_command, time_runexp
from scoreboard import Scoreboard, megabytes
from specs import SIMULATION, prepare, write
from workloads import WORKLOADS

SHARDS = 8
REPLICATES = 1000
# Room for a replicate's scores. Its data takes over fifty times this.
BYTES_PER_REPLICATE = 10_000


def simulation(replicates: int) -> Path:
    dataset = SIMULATION | {"rows": 1000, "features": 50, "snr": 1, "replicates": replicates}
    models = [{"penalty": "l1"}, {"penalty": "l2"}]
    return write(f"replicates-{replicates}", {"dataset": [dataset], "model": models})


def shards(board: Scoreboard) -> None:
    spec = simulation(REPLICATES)
    clear_results()
    whole, expected = time_command(spec, "--json").cpu_seconds, printed()["summary"]
    clear_results()
    slowest = max(time_command(spec, "--shard", f"{i}/{SHARDS}").cpu_seconds for i in range(SHARDS))
    assembly = time_command(spec, "--json").cpu_seconds
    board.row(
        {
            "Unsharded (CPU s)": f"{whole:.2f}",
            f"Slowest of {SHARDS} shards": f"{slowest / whole * SHARDS:.2f}/{SHARDS}",
            "Assembly": f"{assembly / whole:.1%}",
        }
    )
    board.expect(printed()["summary"] == expected, "sharding changes the summary")
    board.expect(slowest <= 1.25 * whole / SHARDS, f"a shard takes over 1.25/{SHARDS} of the whole")
    board.expect(assembly < 0.05 * whole, "assembly takes 5% or more of the whole")


def replicates(board: Scoreboard) -> None:
    # With fewer, the allocator's own growth would hide the answer.
    many = 4 * REPLICATES
    peaks = {count: time_runexp(simulation(count)).peak_bytes for count in (REPLICATES, many)}
    board.row({f"Peak at {n} replicates (MB)": megabytes(peak) for n, peak in peaks.items()})
    growth = (peaks[many] - peaks[REPLICATES]) / (many - REPLICATES)
    board.expect(growth <= BYTES_PER_REPLICATE, f"memory grows by {growth:.0f} bytes a replicate")


def estimates(board: Scoreboard) -> None:
    for name in ["tall", "wide", "grid", "poly", "ridge", "logistic", "knn", "tree", "sparse"]:
        with board.attempt(f"the estimate for {name}"):
            spec = prepare(WORKLOADS[name])
            peak = time_runexp(spec).peak_bytes
            time_command("plan", spec, "--json", "--no-cache")
            planned = printed()["memory_bytes"]
            sizes = {"Planned (MB)": megabytes(planned), "Peak (MB)": megabytes(peak)}
            board.row({"Workload": name} | sizes)
            board.expect(0.5 <= planned / peak <= 2, f"{name}'s estimate is out by more than 2×")
