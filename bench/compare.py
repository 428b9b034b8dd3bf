"""Runs one workload beside its peers, and holds it to its targets."""

import math

from measure import Timing, fastest, time_peer, time_runexp
from scoreboard import Scoreboard, megabytes
from specs import prepare
from workloads import Workload

# How many standard errors random scores may differ by. The sweep compares 40 skewed means.
NOISE = {"mlp": 2.0, "sweep": 4.5}


def disagreement(workload: Workload, ours: Timing, peer: Timing) -> tuple[float, float]:
    """The worst difference in scores, and the most allowed."""
    triples = list(zip(ours.scores, peer.scores, peer.errors, strict=True))
    if workload.method not in NOISE:
        return max(abs(theirs / mine - 1) for mine, theirs, _ in triples), workload.tolerance
    # If both sides do the same, their scores are equally noisy.
    excess = [(mine - theirs) / (math.sqrt(2) * error) for mine, theirs, error in triples]
    # A network may beat its peer by any margin.
    return max(excess if workload.method == "mlp" else map(abs, excess)), NOISE[workload.method]


def speed_ups(workload: Workload, ours: Timing, peers: list[Timing]) -> dict[str, float]:
    if workload.method == "load":
        return {"Load": min(peer.load for peer in peers) / ours.load}
    total = min(peer.total for peer in peers) / ours.total
    # A simulation's draws count as fitting on one side and may count as loading on the other.
    fit = min(peer.fit for peer in peers) / ours.fit if workload.data else total
    return {"Fit": fit, "Load + fit": total}


def measure(workload: Workload, board: Scoreboard) -> tuple[Timing, dict[str, Timing]]:
    """Each side's best run. The sides take turns, so that they share any disturbance."""
    spec = prepare(workload)
    studies = {"nested": "test_mse", "sweep": "relative_risk"}
    score = studies.get(workload.method, f"cv_{workload.metric}")
    ours = time_runexp(spec, score=score)
    peers = {peer: time_peer(peer, spec) for peer in workload.peers if board.with_peers}
    # Only a peer that could turn out the fastest is worth repeating.
    cutoff = 1.3 * min((timing.total for timing in peers.values()), default=0)
    for _ in range(board.repeats - 1):
        for peer in [peer for peer in peers if peers[peer].total < cutoff]:
            peers[peer] = fastest([peers[peer], time_peer(peer, spec)])
        ours = fastest([ours, time_runexp(spec, score=score)])
    return ours, peers


def judge(
    workload: Workload, ours: Timing, peers: dict[str, Timing], board: Scoreboard
) -> dict[str, str]:
    name, ratios = workload.name, speed_ups(workload, ours, list(peers.values()))
    ratio = board.ratios[name] = min(ratios.values())
    board.expect(
        ratio >= workload.ratio, f"{name} is {ratio:.2f}× the fastest peer, not {workload.ratio:g}×"
    )
    worst, allowed = max(disagreement(workload, ours, peer) for peer in peers.values())
    difference = f"{worst:.1f} SE" if workload.method in NOISE else f"{worst:.1e}"
    board.expect(worst <= allowed, f"{name}: the scores differ by {difference}")
    ranked = sorted(peers.items(), key=lambda item: item[1].total)
    times = ", ".join(f"{peer} {timing.load:.3f} + {timing.fit:.3f}" for peer, timing in ranked)
    shown = {title: f"{value:.1f}×" for title, value in ratios.items()}
    return {"Peers: load + fit (s)": times, **shown, "Scores differ": difference}


def compare(workload: Workload, board: Scoreboard) -> None:
    ours, peers = measure(workload, board)
    cells = {
        "Workload": workload.name,
        "runexp: load + fit (s)": f"{ours.load:.3f} + {ours.fit:.3f}",
        "Peak (MB)": megabytes(ours.peak_bytes),
    }
    if peers:
        cells |= judge(workload, ours, peers, board)
    else:
        cells["First score"] = f"{ours.scores[0]:.6g}"
    board.row(cells)
    if limit := workload.peak_bytes:
        board.expect(ours.peak_bytes <= limit, f"{workload.name} peaks over {megabytes(limit)} MB")
