"""Lists the cases for losses and penalties, and writes losses.json. Run it through make.py."""

from collections.abc import Iterator
from math import inf

from fits import Keys
from loss_experiment import fitted, validated, versions
from loss_problem import data
from loss_table import NUMBERS
from output import write

NONE: Keys = {"penalty": "none"}
PENALTIES: dict[str, Keys] = {
    "none": NONE,
    "l1": {"penalty": "l1", "alpha": 0.05},
    "l2": {"penalty": "l2", "alpha": 0.3},
    "elasticnet": {"penalty": "elasticnet", "alpha": 0.1, "l1_ratio": 0.4},
}
L1 = PENALTIES["l1"]
FACTORS = {"penalty_factor": {"x3": 0, "x2": 2.5}}
COX, LOGISTIC, POISSON = {"kind": "cox"}, {"kind": "logistic"}, {"loss": "poisson"}
BRESLOW = COX | {"ties": "breslow"}
WEIGHTS, OFFSET, EXPOSURE = {"weights": "w"}, {"offset": "offset"}, {"exposure": "exposure"}


def named(*parts: str | Keys) -> str:
    """A dictionary adds its keys."""
    return "-".join(word for part in parts for word in ([part] if isinstance(part, str) else part))


def log_links() -> Iterator[Keys]:
    for label, penalty in PENALTIES.items():
        for extra in [{}, WEIGHTS, EXPOSURE, OFFSET, WEIGHTS | EXPOSURE]:
            name = named("poisson", label, extra)
            yield fitted(name, "glmnet, glum", data("visits", **extra), POISSON | penalty)
        counts = "statsmodels, glum" if label == "none" else "glum"
        losses: list[tuple[str, str, str, Keys]] = [
            ("gamma", "glum", "amount", {}),
            ("tweedie", "glum", "claim", {}),
            ("tweedie", "glum", "claim", {"power": 1.2}),
            ("negative_binomial", counts, "visits", {}),
            ("negative_binomial", counts, "visits", {"theta": 4}),
        ]
        for loss, source, target, keys in losses:
            for extra in [WEIGHTS | OFFSET] if keys else [{}, WEIGHTS | EXPOSURE]:
                name, model = named(loss, keys, label, extra), {"loss": loss} | keys | penalty
                yield fitted(name, source, data(target, **extra), model)
    model = POISSON | PENALTIES["elasticnet"] | FACTORS
    yield fitted("poisson-factors", "glmnet, glum", data("visits", **EXPOSURE), model)


def robust() -> Iterator[Keys]:
    for extra in [{}, OFFSET]:
        name = named("huber-default-delta", extra)
        yield fitted(name, "statsmodels", data("y", **extra), {"loss": "huber"} | NONE)
    for label, penalty in PENALTIES.items():
        for extra in [{}, {"weights": "copies"} | OFFSET]:
            model = {"loss": "huber", "delta": 0.8} | penalty
            yield fitted(named("huber", label, extra), "skglm", data("y", **extra), model)
    for tau in [0.2, 0.9]:
        for penalty in [NONE, L1 | {"alpha": 0.023}]:
            for extra in [{}, WEIGHTS, WEIGHTS | OFFSET]:
                name = named(f"quantile-{tau}", penalty["penalty"], extra)
                model = {"loss": "quantile", "quantile": tau} | penalty
                yield fitted(name, "scikit-learn", data("y", **extra), model)


def cox() -> Iterator[Keys]:
    for ties, kind, source in [("efron", COX, "adelie"), ("breslow", BRESLOW, "glmnet, adelie")]:
        for extra in [{}, WEIGHTS, OFFSET, WEIGHTS | OFFSET]:
            for label, penalty in PENALTIES.items():
                name, peers = named("cox", ties, label, extra), source
                if label == "none":
                    peers = "survival"
                yield fitted(name, peers, data("time", **extra), kind | penalty)
    yield fitted("cox-breslow-factors", "glmnet", data("time"), BRESLOW | L1 | FACTORS)


def offsets() -> Iterator[Keys]:
    for label, penalty in PENALTIES.items():
        for extra in [OFFSET, WEIGHTS | OFFSET]:
            model = penalty | ({"alpha": 30} if label == "l2" else {})
            yield fitted(named("squared", label, extra), "glum", data("y", **extra), model)
            name = named("logistic", label, extra)
            yield fitted(name, "glmnet, glum", data("two", **extra), LOGISTIC | penalty)


def groups() -> Iterator[Keys]:
    joined = {"groups": {"first": ["x1", "x3"], "second": ["x5", "x6", "x7"]}}
    families: list[tuple[str, str, Keys, Keys]] = [
        ("squared", "y", {"alpha": 0.35}, OFFSET),
        ("logistic", "two", LOGISTIC | {"alpha": 0.04}, OFFSET),
        ("poisson", "visits", POISSON | {"alpha": 0.3}, EXPOSURE),
        ("cox-efron", "time", COX | {"alpha": 0.09}, OFFSET),
        ("cox-breslow", "time", BRESLOW | {"alpha": 0.09}, OFFSET),
        ("multinomial", "three", LOGISTIC | {"alpha": 0.045}, {}),
    ]
    for family, target, keys, shift in families:
        for joins in [{}, joined]:
            model = keys | {"penalty": "group"} | joins
            for extra in [{}, WEIGHTS | shift]:
                name = named("group", family, joins, extra)
                yield fitted(name, "adelie", data(target, **extra), model)
            if family in ("squared", "logistic"):
                name = named("sparse-group", family, joins)
                yield fitted(name, "skglm", data(target), model | {"l1_ratio": 0.6})


def concave() -> Iterator[Keys]:
    """Without the category, whose levels are collinear and would leave many optima."""
    problems: list[tuple[str, Keys, Keys]] = [
        ("squared", data("y"), {"alpha": 0.3}),
        ("squared-weak", data("y"), {"alpha": 0.1}),
        ("squared-gamma", data("y"), {"alpha": 0.15, "gamma": 6}),
        ("squared-weights", data("y", weights="copies"), {"alpha": 0.2}),
        ("logistic", data("two"), LOGISTIC | {"alpha": 0.025, "gamma": 25}),
        ("poisson", data("visits"), POISSON | {"alpha": 0.12}),
    ]
    for penalty in ["mcp", "scad"]:
        for label, dataset, keys in problems:
            model = keys | {"penalty": penalty}
            yield fitted(named(penalty, label), "skglm", dataset | {"columns": NUMBERS}, model)


def adaptive() -> Iterator[Keys]:
    for power in [0.5, 1, 2]:
        model = L1 | {"adaptive": power}
        yield fitted(f"adaptive-{power}", "glmnet, glum", data("y", columns=NUMBERS), model)
    yield fitted("adaptive-category", "glmnet, glum", data("y"), L1 | {"adaptive": 1})


def limits() -> Iterator[Keys]:
    signs: Keys = {"bounds": {"x1": [-inf, 0], "x2": [0, inf], "x4": [0, inf]}}
    finite: Keys = {"bounds": {"x1": [-1, 0.2], "x2": [-0.02, inf]}}
    apart: Keys = {"bounds": {"x1": [0.5, 5], "x3": [0.8, 2], "x6": [-inf, -0.1]}}
    for label in ["none", "l1", "l2"]:
        penalty = PENALTIES[label]
        squared = penalty | ({"alpha": 30} if label == "l2" else {})
        for kind, keys in [("positive", {"positive": True}), ("signs", signs), ("finite", finite)]:
            stem = named("bounds", kind, label)
            yield fitted(f"{stem}-squared", "glum, SciPy", data("y"), squared | keys)
            counts = data("visits", **WEIGHTS | EXPOSURE)
            yield fitted(f"{stem}-poisson", "glmnet", counts, POISSON | penalty | keys)
            yield fitted(f"{stem}-logistic", "glmnet", data("two"), LOGISTIC | penalty | keys)
            # glmnet's Cox fit does not converge this tightly without a penalty.
            if label != "none":
                yield fitted(f"{stem}-cox", "glmnet", data("time"), BRESLOW | penalty | keys)
        for extra in [{}, WEIGHTS]:
            name = named("bounds-without-zero", label, extra)
            yield fitted(name, "SciPy", data("y", **extra), squared | apart)


def scores() -> Iterator[Keys]:
    path = L1 | {"alpha": [0.11, 0.037, 0.011]}
    regressions: list[tuple[str, str, Keys, str, Keys]] = [
        ("glmnet", "visits", POISSON, "poisson_deviance", EXPOSURE),
        ("glum", "amount", {"loss": "gamma"}, "gamma_deviance", EXPOSURE),
        ("glum", "claim", {"loss": "tweedie", "power": 1.3}, "tweedie_deviance", OFFSET),
        ("scikit-learn", "y", {"loss": "quantile", "quantile": 0.9}, "pinball", {}),
    ]
    for source, target, model, metric, shift in regressions:
        for extra in [{}, WEIGHTS | shift]:
            name, dataset = named("cv", model["loss"], extra), data(target, **extra)
            yield validated(name, source, dataset, model | path, [metric, "mae"])
    for ties, kind, source in [("efron", COX, "adelie"), ("breslow", BRESLOW, "glmnet")]:
        for extra in [{}, WEIGHTS, WEIGHTS | OFFSET]:
            # scikit-survival has no case weights.
            metrics = ["partial_deviance", "c_index"] + ([] if extra else ["integrated_brier"])
            name, dataset = named("cv-cox", ties, extra), data("time", **extra)
            yield validated(f"{name}-none", "survival", dataset, kind | NONE, metrics)
            yield validated(f"{name}-l1", source, dataset, kind | path, metrics)
    baseline, metrics = {"kind": "baseline"}, ["integrated_brier", "c_index"]
    yield validated("cv-kaplan-meier", "survival", data("time"), baseline, metrics)


if __name__ == "__main__":
    kinds = [log_links, robust, cox, offsets, groups, concave, adaptive, limits, scores]
    write("losses.json", versions(), [case for kind in kinds for case in kind()])
