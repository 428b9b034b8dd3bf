"""Runs one experiment the plain way: a fresh pipeline and fit for every fold and candidate."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics as scores
from sklearn.model_selection import KFold, PredefinedSplit

from fits import Fit, Keys, Training, fit
from polish import require
from tables import Array, Table

BY_COLUMN = {"scheme": "column", "column": "fold"}
PREDICTED_ROWS = 20
GAINS = {"accuracy", "balanced_accuracy", "auc", "f1"}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


def spec(table: Table, model: Keys, **sections: Keys) -> str:
    used = [*table.features, table.target, table.weights, sections["cv"].get("column")]
    drop = [column for column in table.read() if column not in used]
    dataset = {"drop": drop or None, "weights": table.weights, "missing": table.missing}
    tables = {"": dataset, "[features]": sections.pop("features", {})}
    tables |= {"[[model]]": {"name": "m"} | model} | {f"[{k}]": v for k, v in sections.items()}
    lines = []
    for title, keys in tables.items():
        lines += [title] * bool(title and keys)
        lines += [f"{key} = {toml(value)}" for key, value in keys.items() if value is not None]
    return "\n".join(lines) + "\n"


def score(metric: str, y: Array, predicted: Array, w: Array) -> float:
    if predicted.ndim == 1:
        losses = {"mse": scores.mean_squared_error, "mae": scores.mean_absolute_error}
        return float(losses[metric](y, predicted, sample_weight=w))
    binary, chosen = predicted.shape[1] == 2, predicted.argmax(axis=1)
    p = predicted[:, 1] if binary else predicted
    function, given, options = {
        "brier": (scores.brier_score_loss, p, {}),
        "log_loss": (scores.log_loss, p, {}),
        "auc": (scores.roc_auc_score, p, {"multi_class": "ovr"}),
        "accuracy": (scores.accuracy_score, chosen, {}),
        "balanced_accuracy": (scores.balanced_accuracy_score, chosen, {}),
        "f1": (scores.f1_score, chosen, {"average": "binary" if binary else "macro"}),
    }[metric]
    return float(function(y, given, sample_weight=w, **options))


def encoder(train: Any, reference: bool) -> Callable[[Any], Any]:
    """Learns the imputed values and the levels."""
    fill, levels = {}, {}
    for name, column in train.items():
        if pd.api.types.is_numeric_dtype(column):
            fill[name] = column.median()
        else:
            require(len(column.mode()) == 1 or column.notna().all(), "the mode is tied")
            fill[name], found = column.mode()[0], sorted(column.dropna().unique())
            levels[name] = found[1:] if reference or len(found) == 2 else found

    def encode(rows: Any) -> Any:
        terms: Keys = {}
        for name, column in rows[list(train)].fillna(fill).items():
            indicators = {f"{name}={level}": column == level for level in levels.get(name, [])}
            terms |= indicators or {name: column}
        return pd.DataFrame(terms).astype(float)

    return encode


class Experiment:
    def __init__(self, table: Table, model: Keys, scale: bool) -> None:
        self.table, self.model, self.scale = table, model, scale
        self.rows = table.read().dropna(subset=table.target)
        self.y, self.classes = self.rows[table.target].to_numpy(), []
        if self.y.dtype == object:
            self.classes = sorted(set(self.y))
            self.y = np.array([self.classes.index(label) for label in self.y])
        self.w = self.rows[table.weights].to_numpy() if table.weights else np.ones(len(self.y))

    def train(self, rows: Array, candidate: Keys) -> Fit:
        """A fit that takes the file's rows, with coefficients in their units."""
        kind, features = self.model.get("kind"), self.rows[self.table.features].iloc[rows]
        encode = encoder(features, kind == "subset" or self.model.get("penalty") == "none")
        terms, w = encode(features), self.w[rows]
        x = terms.to_numpy()
        centre = np.average(x, axis=0, weights=w)
        spread = np.sqrt(np.average((x - centre) ** 2, axis=0, weights=w))
        # Scaling changes no tree, but would make its values inexact in f32.
        if not self.scale or kind == "tree":
            spread = np.ones_like(spread)
        if not self.model.get("intercept", True) or kind == "tree":
            centre = np.zeros_like(centre)
        data = Training((x - centre) / spread, self.y[rows], w, list(terms), len(self.classes))
        fitted = fit(self.model | candidate, data)
        if (b := fitted.coefficients) is not None:
            b = np.column_stack([b[:, 0] - b[:, 1:] @ (centre / spread), b[:, 1:] / spread])
            if len(b) > 1:
                b[:, 0] -= b[:, 0].mean()
        return Fit(
            fitted.source, lambda new: fitted.predict((encode(new).to_numpy() - centre) / spread), b
        )

    def scores(self, fitted: Fit, rows: Array, metrics: list[str]) -> list[float]:
        predicted = fitted.predict(self.rows.iloc[rows])
        return [score(metric, self.y[rows], predicted, self.w[rows]) for metric in metrics]

    def splits(self, cv: Keys) -> list[tuple[Array, Array]]:
        if "column" in cv:
            return list(PredefinedSplit(self.rows[cv["column"]]).split())
        seeded = {"shuffle": True, "random_state": 0} if "rng" in cv else {}
        return list(KFold(cv["folds"], **seeded).split(self.y))

    def final(self, candidate: Keys, metrics: list[str]) -> tuple[str, Keys]:
        everything = np.arange(len(self.y))
        fitted = self.train(everything, candidate)
        trained = zip(metrics, self.scores(fitted, everything, metrics), strict=True)
        expected: Keys = {"summary": candidate | {f"train_{m}": value for m, value in trained}}
        predicted = fitted.predict(self.table.read()[:PREDICTED_ROWS])
        columns = [f"p_{label}" for label in self.classes] or ["prediction"]
        expected["predictions"] = dict(zip(columns, np.atleast_2d(predicted.T), strict=True))
        if (b := fitted.coefficients) is not None:
            # The order of terms is only plain where no category comes before a number.
            is_text = [self.rows[name].dtype.kind == "O" for name in self.table.features]
            if is_text == sorted(is_text):
                expected["coefficients"] = b.ravel()
            if len(b) == 1:
                expected["summary"]["nonzero"] = np.count_nonzero(b[0, 1:])
        return fitted.source, expected


def case(
    name: str,
    table: Table,
    model: Keys,
    metrics: list[str] | None = None,
    cv: Keys = BY_COLUMN,
    scale: bool = True,
    chosen: int | None = None,
) -> Keys:
    """The model's one list, `keep` aside, is its grid. `chosen` overrides the best candidate."""
    experiment = Experiment(table, model, scale)
    metrics = metrics or (["brier", "log_loss"] if experiment.classes else ["mse", "mae"])
    grid = {k: v for k, v in model.items() if isinstance(v, list) and k != "keep"}
    candidates = [{key: value} for key, values in grid.items() for value in values] or [{}]
    splits = experiment.splits(cv)
    folds = np.array(
        [
            [experiment.scores(experiment.train(train, c), test, metrics) for train, test in splits]
            for c in candidates
        ]
    )
    means, errors = folds.mean(1), folds.std(1, ddof=1) / np.sqrt(len(splits))
    losses = means[:, 0] * (-1 if metrics[0] in GAINS else 1)
    best = int(losses.argmin()) if chosen is None else chosen
    require(np.isclose(losses, losses[best], rtol=1e-7).sum() == 1, f"{name}: the choice is tied")
    source, expected = experiment.final(candidates[best], metrics)
    expected |= {"grid": grid, "folds": {}}
    for index, metric in enumerate(metrics):
        expected["folds"][metric] = folds[:, :, index].ravel()
        grid |= {f"cv_{metric}": means[:, index], f"cv_{metric}_se": errors[:, index]}
        expected["summary"][f"cv_{metric}"] = means[best, index]
    text = spec(table, model, features={} if scale else {"scale": "none"}, cv=cv)
    return described(name, source, table, text, expected) | {"metrics": metrics}


def described(name: str, source: str, table: Table, text: str, expected: Keys) -> Keys:
    # A duality gap of 1e-8 leaves the folds' scores less exact than a direct method does.
    rtol = 1e-6 if "penalty" in text else 1e-8
    where = {"name": name, "source": source, "file": table.file, "target": table.target}
    return where | {"spec": text, "rtol": rtol, "expected": expected}
