"""One run of the benchmark: its options, its Markdown tables and the targets it missed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Scoreboard:
    repeats: int
    with_peers: bool
    misses: list[str] = field(default_factory=list)
    # Each compared workload's speed-up over its fastest peer.
    ratios: dict[str, float] = field(default_factory=dict)
    titles: list[str] = field(default_factory=list)

    def row(self, cells: dict[str, str]) -> None:
        """Starts a new table when the titles change."""
        lines = [list(cells.values())]
        if list(cells) != self.titles:
            self.titles = list(cells)
            lines = [self.titles, ["---"] * len(cells), *lines]
            print()
        for line in lines:
            print("| " + " | ".join(line) + " |", flush=True)

    def expect(self, is_met: bool, miss: str) -> None:
        if not is_met:
            self.misses.append(miss)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A failure counts as a miss, and the benchmark goes on."""
        try:
            yield
        except Exception as error:
            self.misses.append(f"{name} failed with {type(error).__name__}: {error}")


def megabytes(size: float) -> str:
    return f"{size / 1e6:.0f}"
