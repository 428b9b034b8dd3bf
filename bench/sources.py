"""Describes the benchmark's data files. A CSV file holds the features, then `y` and `fold`.

An `event` or `exposure` column comes just before `y`.
"""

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
    # "poisson", "gamma" or "cox", in place of Gaussian noise.
    family: str = ""
    # How many neighbouring columns make a group, for the group lasso.
    group_size: int = 0
    # Whether the signal also has squares and products, which give trees something to find.
    is_curved: bool = False

    @property
    def file(self) -> str:
        name = f"{self.rows}x{self.columns}-{self.correlation}-{self.folds}"
        name += f"-{self.classes}classes" if self.classes else ""
        name += f"-{self.family}" if self.family else ""
        name += f"-by{self.group_size}" if self.group_size else ""
        name += "-curved" if self.is_curved else ""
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


@dataclass(frozen=True)
class Claims:
    """Insurance policies: two numbers, ten categories, an exposure and a count that is mostly 0."""

    rows: int
    folds: int
    classes: int = 0
    family: str = "poisson"

    @property
    def file(self) -> str:
        return f"claims-{self.rows}-{self.folds}.csv"


Source = Gaussian | Sparse | Real | Claims
