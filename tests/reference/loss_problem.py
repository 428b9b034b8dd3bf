"""Turns the keys of a spec into a problem on standardised terms.

Coefficients have a row for each class, or one. The intercept comes first, and is 0 for Cox.
"""

import numpy as np
from sklearn.linear_model import Ridge

from experiment import encoder, toml
from fits import Keys, with_ones
from loss_table import NUMBERS, OUTCOMES
from tables import Array

LOG_LINK = {"poisson", "gamma", "tweedie", "negative_binomial"}
EVERY_ROW = np.ones(len(OUTCOMES), bool)


def spec(dataset: Keys, model: Keys, cv: Keys) -> str:
    """What follows the dataset's path and target."""

    def lines(keys: Keys) -> str:
        return "".join(f"{key} = {toml(value)}\n" for key, value in keys.items() if key != "target")

    text = f"{lines(dataset)}[[model]]\n{lines({'name': 'm'} | model)}[cv]\n{lines(cv)}"
    return text.replace("Infinity", "inf")


def data(target: str, **keys: str | list[str]) -> Keys:
    """The keys of a [[dataset]]."""
    survival = {"event": "event"} if target == "time" else {}
    return {"target": target, "columns": [*NUMBERS, "zone"]} | survival | keys


class Problem:
    def __init__(self, dataset: Keys, model: Keys, train: Array = EVERY_ROW) -> None:
        self.model, rows = model, OUTCOMES[train]
        self.penalty = model.get("penalty", "none")
        self.family = str(model.get("loss", model.get("kind", "squared")))
        self.ties = model.get("ties", "efron")
        self.y, self.event, self.outputs = rows[dataset["target"]].to_numpy(), rows.event.values, 1
        if self.family == "logistic":
            classes, self.y = np.unique(self.y, return_inverse=True)
            if len(classes) > 2:
                self.family, self.outputs = "multinomial", len(classes)
        self.y = self.y.astype(float)

        ones = np.ones(len(train))
        self.all_w = OUTCOMES[dataset["weights"]].to_numpy(float) if "weights" in dataset else ones
        self.all_offsets = np.log(OUTCOMES.exposure.to_numpy() if "exposure" in dataset else ones)
        self.all_offsets += OUTCOMES.offset.to_numpy() if "offset" in dataset else 0
        self.w, self.offset = self.all_w[train], self.all_offsets[train]

        terms = encoder(rows[dataset["columns"]], self.penalty == "none")(OUTCOMES)
        self.columns, raw = [term.split("=")[0] for term in terms], terms.to_numpy()
        self.centre = np.average(raw[train], axis=0, weights=self.w)
        self.sd = np.sqrt(np.average((raw[train] - self.centre) ** 2, axis=0, weights=self.w))
        self.all_x = (raw - self.centre) / self.sd
        self.x = self.all_x[train]

        self.alpha = model.get("alpha", 0.0)
        if (self.family, self.penalty) == ("squared", "l2"):
            self.alpha /= self.w.sum()
        self.ratio = model.get("l1_ratio", float(self.penalty in ("l1", "mcp", "scad")))
        self.gamma = model.get("gamma", 3.0 if self.penalty == "mcp" else 3.7)
        unlimited = [0 if model.get("positive") else -np.inf, np.inf]
        limits = [model.get("bounds", {}).get(column, unlimited) for column in self.columns]
        self.low, self.high = np.array(limits).T * self.sd

    def factors(self) -> Array:
        if "adaptive" in self.model:
            pilot = Ridge(np.sqrt(len(self.columns))).fit(self.x, self.y).coef_
            return np.asarray(np.abs(pilot) ** -float(self.model["adaptive"]))
        return np.array([self.model.get("penalty_factor", {}).get(c, 1.0) for c in self.columns])

    def groups(self) -> list[Array]:
        joined = {c: name for name, group in self.model.get("groups", {}).items() for c in group}
        names = [joined.get(column, column) for column in self.columns]
        return [np.flatnonzero(np.array(names) == name) for name in dict.fromkeys(names)]

    def eta(self, b: Array) -> Array:
        """The linear predictor of a single output, on every row of the file."""
        return np.asarray(with_ones(self.all_x) @ b[0] + self.all_offsets)

    def predict(self, b: Array) -> Array:
        return np.exp(self.eta(b)) if self.family in LOG_LINK else self.eta(b)

    def reported(self, b: Array) -> Array:
        """The estimates of coefficients.csv."""
        slopes = b[:, 1:] / self.sd
        intercepts = b[:, 0] - slopes @ self.centre
        intercepts -= intercepts.mean() if self.outputs > 1 else 0
        listed = slopes if self.family == "cox" else np.column_stack([intercepts, slopes])
        return np.asarray(listed.ravel() + 0.0)
