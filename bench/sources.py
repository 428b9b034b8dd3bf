"""Describes the benchmark's data files. A CSV file holds the features, then `y` and `fold`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gaussian:
    rows: int
    columns: int
    correlation: float
    folds: int
    # 0 is regression.
    classes: int = 0
    # Further columns of words, some of which need quotes.
    texts: int = 0

    @property
    def file(self) -> str:
        name = f"{self.rows}x{self.columns}-{self.correlation}-{self.folds}"
        name += f"-{self.classes}classes" if self.classes else ""
        return name + (f"-{self.texts}texts.csv" if self.texts else ".csv")

    @property
    def bytes(self) -> int:
        return 8 * self.rows * self.columns


@dataclass(frozen=True)
class Sparse:
    """LIBSVM has no place for a fold column, so the folds are contiguous blocks."""

    rows: int
    columns: int
    density: float
    folds: int
    classes: int = 0

    @property
    def file(self) -> str:
        kind = f"-{self.classes}classes" if self.classes else ""
        return f"{self.rows}x{self.columns}-{self.density}{kind}.libsvm"

    @property
    def bytes(self) -> int:
        return 12 * round(self.rows * self.columns * self.density)


@dataclass(frozen=True)
class Real:
    name: str
    folds: int
    classes: int = 0
    # Repeats of the outer k-fold split of a nested CV.
    repeats: int = 0

    @property
    def file(self) -> str:
        return f"{self.name}-{self.folds}.csv"


Source = Gaussian | Sparse | Real
