"""Lists the reference cases, and writes values.json. Run it through make.py."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from sklearn import model_selection
from sklearn.linear_model import LassoCV

from experiment import BY_COLUMN, case, described, spec
from fits import Keys, TiedSplitsError, call_r
from output import write
from polish import require, require_close
from tables import Table, numeric, shipped, untidy

TALL = numeric("tall", 1, 243, 8)
SMALL = numeric("small", 2, 83, 6)
WIDE = numeric("wide", 3, 61, 90)
WHOLE = numeric("whole", 4, 401, 5, whole=True)
UNTIDY = replace(untidy(5, 150), missing="impute")
WDBC = shipped("wdbc", "diagnosis")
DIABETES = shipped("diabetes", "target")
HITTERS = shipped("hitters", "Salary", "drop")

IN_ORDER = {"folds": 5, "shuffle": False}
CLASS_METRICS = ["log_loss", "brier", "accuracy", "balanced_accuracy", "auc", "f1"]
PENALTIES: dict[str, Keys] = {
    "l1": {"penalty": "l1"},
    "l2": {"penalty": "l2"},
    "elasticnet": {"penalty": "elasticnet", "l1_ratio": 0.4},
}
FACTORS = {"penalty_factor": {"x3": 0, "x2": 2.5}}


def weighted(table: Table) -> Table:
    return replace(table, weights="w")


def logistic() -> Iterator[Keys]:
    kind, alphas = {"kind": "logistic"}, {"alpha": [0.05, 0.01, 0.002]}
    for target in ["two", "three", "five"]:
        table, name = replace(TALL, target=target), f"logistic-{target}"
        heavy, plain = weighted(table), kind | {"penalty": "none"}
        yield case(f"{name}-none", table, plain, CLASS_METRICS)
        yield case(f"{name}-none-weights", heavy, plain, CLASS_METRICS)
        for label, penalty in PENALTIES.items():
            model, stem = kind | penalty | alphas, f"{name}-{label}"
            by_c = kind | penalty | {"C": [0.1, 1, 10]}
            yield case(stem, table, model)
            if target == "five":
                continue
            # An unpenalised term's multinomial coefficients are not unique.
            factors = FACTORS if target == "two" else {"penalty_factor": {"x3": 0.3, "x2": 2.5}}
            yield case(f"{stem}-C", table, by_c)
            yield case(f"{stem}-C-weights", heavy, by_c)
            yield case(f"{stem}-no-intercept", table, model | {"intercept": False})
            yield case(f"{stem}-balanced", table, model | {"class_weight": "balanced"})
            yield case(f"{stem}-factors", table, model | factors)
            yield case(f"{stem}-wide", replace(WIDE, target=target), model | {"alpha": [0.1, 0.03]})
        ridge = kind | PENALTIES["l2"] | {"alpha": [1, 0.1, 0.003]}
        yield case(f"{name}-balanced-weights", heavy, ridge | {"class_weight": "balanced"})
        yield case(f"{name}-tuned-by-auc", table, ridge, ["auc", "f1"])
    for label, penalty in PENALTIES.items():
        cv = IN_ORDER | {"stratify": False}
        yield case(f"logistic-wdbc-{label}", WDBC, kind | penalty | alphas, cv=cv)


def linear() -> Iterator[Keys]:
    for label, penalty in PENALTIES.items():
        model = penalty | {"alpha": [100, 10, 1] if label == "l2" else [0.5, 0.1, 0.02]}
        yield case(f"linear-{label}-factors", TALL, model | FACTORS)
        yield case(f"linear-{label}-factors-wide", WIDE, model | FACTORS)
        yield case(f"linear-{label}-weights", weighted(TALL), model)
        yield case(f"linear-{label}-weights-wide", weighted(WIDE), model)
        yield case(f"linear-{label}-weights-factors", weighted(TALL), model | FACTORS)
        yield case(f"untidy-{label}", UNTIDY, model)
        classifier = penalty | {"kind": "logistic", "alpha": [0.05, 0.01]}
        yield case(f"untidy-logistic-{label}", replace(UNTIDY, target="two"), classifier)
        robust = penalty | {"loss": "absolute", "alpha": [0.13, 0.04, 0.007]}
        yield case(f"absolute-{label}", SMALL, robust, ["mae", "mse"])
        yield case(f"absolute-{label}-weights", weighted(SMALL), robust, ["mae", "mse"])
    yield case("absolute-none", SMALL, {"penalty": "none", "loss": "absolute"}, ["mae", "mse"])
    yield case("hitters-l1", HITTERS, {"penalty": "l1", "alpha": [30, 10, 1]}, cv=IN_ORDER)
    relaxed = {"penalty": "l1", "alpha": 0.3, "relax": [1, 0.5, 0.25, 0]}
    yield case("relax", TALL, relaxed)
    yield case("relax-wide", WIDE, relaxed)
    yield case("relax-weights", weighted(TALL), relaxed)
    yield case("relax-alphas", TALL, relaxed | {"alpha": [0.6, 0.3, 0.02], "relax": 0.5})


def subsets() -> Iterator[Keys]:
    for method in ["best", "forward", "backward"]:
        name, model = f"subset-{method}", {"kind": "subset", "method": method}
        sized = model | {"size": list(range(1, 8))}
        yield case(name, TALL, sized, ["mse"])
        yield case(f"{name}-weights", weighted(TALL), sized, ["mse"])
        yield case(f"{name}-diabetes", DIABETES, sized, ["mse"], IN_ORDER)
        yield case(f"{name}-hitters", HITTERS, model | {"size": [2, 5, 7, 10]}, ["mse"], IN_ORDER)
        kept = model | {"size": [3, 4, 5, 6, 7], "keep": ["x3", "x7"]}
        yield case(f"{name}-keep", TALL, kept, ["mse"])


def neighbours_and_bayes() -> Iterator[Keys]:
    for target in ["y", "two", "five"]:
        table = replace(TALL, target=target)
        metrics = None if target == "y" else ["brier", "accuracy"]
        for weighting in ["uniform", "distance"]:
            model = {"kind": "knn", "k": [1, 4, 9, 25], "weighting": weighting}
            yield case(f"knn-{target}-{weighting}", table, model, metrics)
        if target != "y":
            bayes = {"kind": "naive_bayes"}
            yield case(f"bayes-{target}", table, bayes | {"var_smoothing": [1, 0.1, 1e-9]})
            yield case(f"bayes-{target}-weights", weighted(table), bayes)
    yield case("knn-wide", WIDE, {"kind": "knn", "k": [1, 3, 10], "weighting": "uniform"})


def untied(name: str, table: Table, model: Keys) -> Keys:
    """The case at the smallest leaf size at which no two splits tie."""
    metrics = None if table.target in ("y", "amount") else ["brier", "accuracy"]
    for leaf in range(5, 80):
        sizes = [leaf, leaf + 7] if model.get("min_samples_leaf") else leaf
        with suppress(TiedSplitsError):
            return case(name, table, model | {"min_samples_leaf": sizes}, metrics)
    raise TiedSplitsError(name)


def trees() -> Iterator[Keys]:
    for criterion, target, alphas in [
        ("squared_error", "y", [0.3, 0.08, 0.02]),
        ("absolute_error", "y", [0.1, 0.03, 0.01]),
        ("poisson", "amount", [0.03, 0.008, 0.002]),
        ("gini", "two", [0.03, 0.006, 0.002]),
        ("gini", "five", [0.03, 0.01, 0.004]),
        ("entropy", "three", [0.06, 0.025, 0.01]),
    ]:
        grids: Keys = {"max_depth": [1, 2, 4], "ccp_alpha": alphas}
        grids |= {"min_samples_split": [200, 110, 60], "min_samples_leaf": True}
        table = replace(WHOLE, target=target)
        for key, values in grids.items():
            name = f"tree-{criterion}-{target}-{key}"
            model = {"kind": "tree", "criterion": criterion, key: values}
            # With equal weights, neighbouring thresholds often have the same absolute error.
            if criterion != "absolute_error":
                yield untied(name, table, model)
            if criterion == "absolute_error" or key in ("max_depth", "ccp_alpha"):
                yield untied(f"{name}-weights", weighted(table), model)


def lasso_cv() -> Iterator[Keys]:
    alphas, rows = [30, 10, 3, 1, 0.3, 0.1, 0.03], DIABETES.read()
    model, cv = {"penalty": "l1", "alpha": alphas}, {"folds": 5, "rng": "sklearn"}
    found = case("lasso-cv", DIABETES, model, ["mse"], cv, scale=False)
    folds = model_selection.KFold(5, shuffle=True, random_state=0)
    theirs = LassoCV(alphas=alphas, cv=folds, tol=1e-14, max_iter=10**6)
    theirs.fit(rows[DIABETES.features], rows[DIABETES.target])
    expected = found["expected"]
    require_close(expected["folds"]["mse"], theirs.mse_path_.ravel(), 1e-9)
    require_close(expected["coefficients"], np.append(theirs.intercept_, theirs.coef_), 1e-8)
    require(expected["summary"]["alpha"] == theirs.alpha_, "LassoCV chose another alpha")
    yield found | {"source": "scikit-learn LassoCV"}


def cv_glmnet(ratio: float, rule: str) -> Keys:
    rows, alphas = TALL.read(), [1, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01]
    data = {"x": rows[TALL.features].to_numpy(), "y": rows.y, "folds": rows.fold, "lambda": alphas}
    theirs = call_r("cross_validated", ratio=ratio, **data)
    chosen = int(np.abs(np.array(alphas) - theirs[rule]).argmin())
    penalty: Keys = {0: PENALTIES["l2"], 1: PENALTIES["l1"], 0.4: PENALTIES["elasticnet"]}[ratio]
    model = penalty | {"convention": "glmnet", "alpha": alphas}
    cv = BY_COLUMN | {"average": "rows", "rule": rule}
    found = case(f"cv-glmnet-{penalty['penalty']}-{rule}", TALL, model, ["mse"], cv, chosen=chosen)
    expected, cvm = found["expected"], np.array(theirs["cvm"])
    folds = expected["folds"]["mse"].reshape(len(alphas), -1)
    require_close(np.average(folds, axis=1, weights=np.bincount(rows.fold)), cvm, 1e-9)
    expected["grid"] |= {"cv_mse": cvm, "cv_mse_se": theirs["cvsd"]}
    expected["summary"]["cv_mse"] = cvm[chosen]
    return found | {"source": "glmnet cv.glmnet"}


def splits() -> Iterator[Keys]:
    rows, seeded = np.arange(len(SMALL.read())), {"rng": "sklearn"}
    holdout, series = seeded | {"scheme": "holdout"}, {"scheme": "time_series", "folds": 4}
    schemes: list[tuple[str, Keys, Keys]] = [
        ("KFold", {"n_splits": 5, "shuffle": True}, seeded | {"folds": 5}),
        ("RepeatedKFold", {"n_splits": 4, "n_repeats": 3}, seeded | {"folds": 4, "repeats": 3}),
        (
            "ShuffleSplit",
            {"n_splits": 3, "test_size": 0.3},
            holdout | {"fraction": 0.3, "repeats": 3},
        ),
        ("train_test_split", {"test_size": 0.25}, holdout | {"fraction": 0.25}),
        ("train_test_split", {"test_size": 10}, holdout | {"rows": 10}),
        ("TimeSeriesSplit", {"n_splits": 4}, series),
        ("TimeSeriesSplit", {"n_splits": 4, "gap": 3}, series | {"gap": 3}),
    ]
    for name, options, test in schemes:
        splitter = getattr(model_selection, name)
        options |= {"random_state": 0} if "rng" in test else {}
        if name == "train_test_split":
            pairs = [splitter(rows, **options)]
        else:
            pairs = list(splitter(**options).split(rows))
        # The baseline's score pins the training rows too, which are all that `gap` changes.
        y = SMALL.read().y.to_numpy()
        error = np.mean([np.mean((y[held] - y[train].mean()) ** 2) for train, held in pairs])
        expected = {
            "test_rows": [np.sort(held) for _, held in pairs],
            "summary": {"test_mse": error},
        }
        text = spec(SMALL, {"kind": "baseline"}, cv={"scheme": "none"}, test=test)
        label = "-".join(["splits", name, *(key for key in ("rows", "gap") if key in test)])
        yield described(label, f"scikit-learn {name}", SMALL, text, expected) | {"metrics": ["mse"]}


def main() -> None:
    cases = [cv_glmnet(ratio, rule) for ratio in (1, 0.4, 0) for rule in ("best", "one_se")]
    for group in [logistic, linear, subsets, neighbours_and_bayes, trees, lasso_cv, splits]:
        cases += group()
    versions = {name: version(name) for name in ["scikit-learn", "scipy", "numpy"]}
    write("values.json", versions | call_r("versions"), cases)


if __name__ == "__main__":
    main()
