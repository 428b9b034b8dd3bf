"""The workloads on which runexp meets its peers, by group."""

from dataclasses import dataclass, replace
from functools import partial

from sources import Claims, Gaussian, Real, Source, Sparse


@dataclass(frozen=True)
class Workload:
    name: str
    # None for a simulation, where each side draws its own.
    data: Source | None
    peers: tuple[str, ...]
    method: str = "penalised"
    # How many alphas, sizes, neighbours, depths, epochs, components, trees or replicates.
    count: int = 100
    # The weakest alpha over the strongest.
    span: float = 1e-3
    # The L1 shares to try. (0,) is ridge.
    l1_ratios: tuple[float, ...] = (1.0,)
    degrees: tuple[int, ...] = (1,)
    # The least speed-up, the largest relative difference in scores, and the highest peak.
    ratio: float = 2.0
    tolerance: float = 0.003
    peak_bytes: float | None = None
    # Only for data on which glmnet's default stops too early for the scores to agree.
    glmnet_threshold: float | None = None

    @property
    def family(self) -> str:
        return self.data.family if isinstance(self.data, Gaussian | Claims) else ""

    @property
    def metric(self) -> str:
        if self.family:
            return "partial_deviance" if self.family == "cox" else f"{self.family}_deviance"
        if self.data and self.data.classes:
            return "log_loss"
        return "mae" if self.method == "absolute" else "mse"


def more_rows(data: Gaussian) -> Gaussian:
    return replace(data, rows=10 * data.rows)


def more_columns(data: Gaussian) -> Gaussian:
    return replace(data, columns=10 * data.columns)


def with_family(name: str, data: Gaussian | Claims, span: float, *peers: str) -> Workload:
    return Workload(name, data, peers, data.family, 50, span, ratio=3)


def with_groups(name: str, data: Gaussian, span: float, *peers: str) -> Workload:
    return Workload(name, replace(data, group_size=5), peers, "group", 50, span, ratio=3)


def with_mcp(name: str, data: Gaussian, span: float, *peers: str) -> Workload:
    # Solvers may settle in different local optima.
    return Workload(name, data, peers, "mcp", 50, span, ratio=3, tolerance=0.02)


def with_pls(name: str, data: Gaussian) -> Workload:
    return Workload(name, data, ("scikit-learn", "pls"), "pls", 30, ratio=3)


def with_forest(name: str, rows: int, columns: int) -> Workload:
    data = Gaussian(rows, columns, 0.5, 5, is_curved=True)
    return Workload(name, data, ("scikit-learn", "ranger"), "forest", ratio=3, tolerance=0.03)


def with_boosting(name: str, rows: int, columns: int) -> Workload:
    data = Gaussian(rows, columns, 0.5, 5, is_curved=True)
    peers = ("lightgbm", "scikit-learn", "xgboost")
    return Workload(name, data, peers, "boosting", 200, tolerance=0.03)


TALL = Gaussian(100_000, 200, 0.7, 10)
WIDE = Gaussian(500, 10_000, 0.5, 10)
NARROW = Gaussian(20_000, 20, 0.5, 5)
HUGE = Gaussian(1_000_000, 200, 0.7, 10)
SPARSE = Sparse(20_000, 50_000, 0.002, 10)
BINARY = Gaussian(10_000, 100, 0.5, 5, 2)
CLASSES = Gaussian(5_000, 100, 0.5, 5, 5)
counts = partial(Gaussian, folds=5, family="poisson")
amounts = partial(Gaussian, folds=5, family="gamma")
times = partial(Gaussian, folds=5, family="cox")

FOR_TALL = ("scikit-learn", "glmnet", "adelie")
FOR_WIDE = ("glmnet", "celer", "adelie")
FOR_CATEGORIES = ("glmnet", "glmnet-sparse")
READERS = ("pyarrow", "data.table")
GLMNET, SKLEARN = ("glmnet",), ("scikit-learn",)

GROUPS = {
    # These make up the geometric mean.
    "standard": [
        Workload("tall", TALL, FOR_TALL, peak_bytes=2 * TALL.bytes),
        Workload("wide", WIDE, FOR_WIDE, span=1e-2),
        Workload("wide-enet", WIDE, ("glmnet", "adelie"), span=1e-2, l1_ratios=(0.1,)),
        Workload("grid", Gaussian(5_000, 500, 0.7, 10), FOR_TALL, l1_ratios=(0.1, 0.5, 0.9, 1.0)),
        Workload("poly", Gaussian(4_000, 8, 0.3, 5), FOR_TALL, degrees=(1, 2, 3, 4)),
        Workload("ridge", Gaussian(20_000, 500, 0.7, 10), ("numpy",), l1_ratios=(0.0,)),
        Workload("logistic", Gaussian(10_000, 300, 0.5, 5, 2), ("glmnet", "adelie"), count=50),
        Workload("best", Gaussian(500, 40, 0.5, 5), ("leaps",), "best", 40),
        Workload("forward", Gaussian(5_000, 300, 0.5, 10), ("leaps",), "forward", 100),
        Workload("knn", NARROW, SKLEARN, "knn", 30),
        Workload("tree", NARROW, SKLEARN, "tree", 12, tolerance=0.02),
    ],
    # These guard against tuning to the standard ones.
    "shapes": [
        Workload("square", Gaussian(1_500, 1_500, 0.5, 5), FOR_TALL),
        Workload("wide-ridge", WIDE, ("numpy",), l1_ratios=(0.0,)),
        Workload("correlated", Gaussian(5_000, 500, 0.95, 10), FOR_TALL),
        Workload("wide-correlated", Gaussian(300, 20_000, 0.95, 5), FOR_WIDE, span=1e-2),
        Workload("high-degree", Gaussian(3_000, 3, 0.3, 5), FOR_TALL, degrees=(3, 6, 9)),
        Workload("sparse", SPARSE, GLMNET, span=1e-2, peak_bytes=3 * SPARSE.bytes + 100e6),
    ],
    "models": [
        Workload("wide-logistic", replace(WIDE, classes=2), GLMNET, span=1e-2),
        Workload("multinomial", CLASSES, GLMNET, count=50),
        Workload("absolute", Gaussian(2_000, 20, 0.5, 5), SKLEARN, "absolute", 10),
        Workload("mlp", NARROW, SKLEARN, "mlp", 20),
    ],
    # Up to ten times the rows or the columns of a usual job. Slower peers are left out.
    "scaled": [
        Workload("logistic-l2", BINARY, SKLEARN, l1_ratios=(0.0,)),
        Workload("logistic-l2-rows", more_rows(BINARY), SKLEARN, l1_ratios=(0.0,)),
        Workload("logistic-l2-columns", more_columns(BINARY), SKLEARN, l1_ratios=(0.0,)),
        Workload("logistic-l2-wide", replace(WIDE, classes=2), SKLEARN, l1_ratios=(0.0,)),
        Workload("logistic-rows", more_rows(BINARY), GLMNET),
        Workload("logistic-columns", more_columns(BINARY), GLMNET),
        Workload("logistic-enet", more_columns(BINARY), GLMNET, span=1e-2, l1_ratios=(0.5,)),
        Workload("multinomial-rows", more_rows(CLASSES), GLMNET, count=50),
        Workload("multinomial-columns", more_columns(CLASSES), GLMNET, count=50, span=1e-2),
        Workload("multinomial-even", Gaussian(5_000, 400, 0.6, 5, 4), GLMNET),
        Workload("lasso-columns", Gaussian(20_000, 2_000, 0.7, 10), SKLEARN),
        Workload("wide-rows", more_rows(WIDE), GLMNET, span=1e-2),
        Workload("wide-columns", more_columns(WIDE), ("glmnet", "celer"), span=1e-2),
        Workload("ridge-columns", Gaussian(20_000, 2_000, 0.7, 10), ("numpy",), l1_ratios=(0.0,)),
        Workload("least-squares", TALL, ("numpy",), "least-squares"),
        Workload("knn-middle", Gaussian(50_000, 7, 0.5, 5), SKLEARN, "knn", 30),
        Workload("knn-rows", Gaussian(200_000, 3, 0.5, 5), SKLEARN, "knn", 30),
        Workload("knn-columns", more_columns(NARROW), SKLEARN, "knn", 30),
        Workload("tree-rows", more_rows(NARROW), SKLEARN, "tree", 4, tolerance=0.02),
        Workload("mlp-columns", more_columns(NARROW), SKLEARN, "mlp", 20),
    ],
    # Corners of the space of jobs: extreme shapes, weak L1 shares, many folds or classes.
    "corners": [
        Workload("narrow", Gaussian(1_000_000, 10, 0.5, 10), FOR_TALL),
        Workload("many-folds", Gaussian(2_000, 200, 0.5, 100), FOR_TALL),
        Workload("wide-slight", WIDE, GLMNET, span=1e-2, l1_ratios=(0.01,)),
        Workload(
            "square-enet", Gaussian(1_000, 1_200, 0.8, 10), GLMNET, span=1e-2, l1_ratios=(0.3,)
        ),
        Workload("few-rows", Gaussian(60, 30_000, 0.3, 10), FOR_WIDE, span=1e-2),
        Workload("logistic-correlated", Gaussian(8_000, 200, 0.98, 10, 2), GLMNET),
        Workload("logistic-small", Gaussian(600, 60, 0.5, 10, 2), GLMNET),
        Workload("logistic-square", Gaussian(1_500, 1_500, 0.5, 5, 2), GLMNET, span=1e-2),
        Workload(
            "wide-logistic-enet", replace(WIDE, classes=2), GLMNET, span=1e-2, l1_ratios=(0.2,)
        ),
        Workload("sparse-logistic", Sparse(10_000, 30_000, 0.003, 5, 2), GLMNET, span=1e-2),
        Workload("many-classes", Gaussian(4_000, 60, 0.5, 5, 16), GLMNET, count=50),
        Workload(
            "multinomial-enet", Gaussian(3_000, 200, 0.5, 5, 6), GLMNET, count=50, l1_ratios=(0.5,)
        ),
        Workload("knn-eight", Gaussian(150_000, 8, 0.5, 5), SKLEARN, "knn", 30),
        Workload("knn-sixty", Gaussian(60_000, 60, 0.5, 5), SKLEARN, "knn", 30),
        Workload("knn-plane", Gaussian(300_000, 2, 0.5, 10), SKLEARN, "knn", 10),
    ],
    "losses": [
        with_family("poisson", counts(50_000, 100, 0.5), 1e-3, "glmnet", "glum", "adelie"),
        with_family("gamma", amounts(20_000, 100, 0.5), 1e-3, "glum"),
        with_family("cox", times(5_000, 300, 0.5), 1e-2, "scikit-survival", "glmnet", "adelie"),
        with_groups("group", Gaussian(2_000, 2_000, 0.5, 5), 1e-2, "adelie", "skglm"),
        with_mcp("mcp", Gaussian(1_000, 5_000, 0.5, 5), 3e-2, "skglm", "grpreg"),
    ],
    # These guard against tuning to the ones above. Slower peers are left out.
    "loss-shapes": [
        with_family("poisson-wide", counts(500, 10_000, 0.5), 1e-2, "adelie", "glmnet"),
        with_family("poisson-correlated", counts(10_000, 200, 0.95), 1e-3, "adelie", "glmnet"),
        with_family("poisson-categories", Claims(300_000, 5), 1e-3, "glmnet-sparse", "glum"),
        with_family("cox-wide", times(400, 5_000, 0.5), 5e-2, "adelie", "scikit-survival"),
        with_family("cox-correlated", times(3_000, 200, 0.95), 1e-2, "scikit-survival", "adelie"),
        with_groups("group-correlated", Gaussian(3_000, 500, 0.9, 5), 1e-2, "adelie"),
        with_groups("group-wide", Gaussian(400, 10_000, 0.5, 5), 5e-2, "adelie"),
        with_groups("group-logistic", Gaussian(5_000, 500, 0.5, 5, 2), 1e-2, "adelie"),
        with_mcp("mcp-tall", Gaussian(20_000, 300, 0.5, 5), 1e-2, "skglm", "grpreg"),
    ],
    "rivals": [
        with_pls("pls", Gaussian(1_000, 3_000, 0.9, 10)),
        with_forest("forest", 20_000, 20),
        with_boosting("boosting", 100_000, 30),
    ],
    "rival-shapes": [
        with_pls("pls-small", Gaussian(300, 100, 0.9, 10)),
        with_pls("pls-tall", Gaussian(20_000, 200, 0.7, 10)),
        with_forest("forest-small", 500, 12),
        with_forest("forest-wide", 500, 2_000),
        with_boosting("boosting-small", 1_000, 12),
        with_boosting("boosting-wide", 500, 500),
    ],
    "loading": [
        Workload("load-tall", TALL, READERS, "load"),
        Workload("load-wide", WIDE, READERS, "load"),
        Workload("load-mixed", Gaussian(500_000, 10, 0.5, 5, texts=8), READERS, "load", ratio=1),
    ],
    "papers": [
        Workload("nested", Real("diabetes", 5, repeats=3), ("glmnet+leaps",), "nested", ratio=10),
        Workload("sweep", None, ("glmnet+leaps",), "sweep", 50, ratio=10),
        # The same against a script that reuses one lasso path and refits its supports itself.
        Workload("sweep-scripted", None, ("glmnet+leaps+own",), "sweep", 50),
    ],
    "real": [
        Workload("khan", Real("khan", 5, 4), GLMNET, span=1e-2, glmnet_threshold=1e-8),
        Workload("nci60", Real("nci60", 5, 8), GLMNET, span=1e-2),
        Workload("caravan", Real("caravan", 10, 2), FOR_CATEGORIES, span=1e-2),
        Workload("bikeshare", Real("bikeshare", 10), FOR_CATEGORIES),
        Workload("diamonds", Real("diamonds", 10), FOR_CATEGORIES),
        Workload("ames", Real("ames", 10), FOR_CATEGORIES),
        Workload("meats", Real("meats", 10), GLMNET, glmnet_threshold=1e-10),
    ],
}
COMPARED = {workload.name: workload for group in GROUPS.values() for workload in group}

# Run without peers, for their memory.
ALONE = [
    Workload("million", Gaussian(1_000_000, 20, 0.5, 5), ()),
    Workload("huge", HUGE, (), peak_bytes=1.5 * HUGE.bytes),
]
# A usual size, ten times its rows and ten times its columns, by the number of classes.
SIZES = {
    classes: [
        Workload(f"size-{data.file}", data, ())
        for usual in [Gaussian(5_000, 40, 0.6, 5, classes)]
        for data in [usual, more_rows(usual), more_columns(usual)]
    ]
    for classes in [0, 2, 4]
}
ALONE += [workload for sizes in SIZES.values() for workload in sizes]
WORKLOADS = COMPARED | {workload.name: workload for workload in ALONE}
