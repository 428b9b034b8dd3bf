"""Rewrites levels.json: scikit-learn's predictions on categories, indicators and gaps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

ROWS, TESTED = 120, 20


def draw() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, 2)).round(3), columns=["u", "v"])
    table["town"] = rng.choice(list("abcde"), ROWS, p=[0.5, 0.3, 0.1, 0.05, 0.05])
    table["flag"] = (rng.random(ROWS) < 0.15).astype(int)
    table["pool"] = rng.choice(["", "small", "large"], ROWS)
    table["area"] = np.where(rng.random(ROWS) < 0.2, np.nan, rng.normal(size=ROWS).round(3))
    signal = 2 * table.u + (table.town == "b") + table.flag - 3 * (table.pool == "")
    table["y"] = (signal + rng.normal(size=ROWS)).round(3)
    table["label"] = np.where(table.y > -0.5, "yes", "no")
    table["fold"] = (np.arange(ROWS) >= TESTED).astype(int)
    return table


def main() -> None:
    table = draw()
    train, test = (table.fold == 1).to_numpy(), (table.fold == 0).to_numpy()
    y, label = table.y[train], table.label[train]
    numbers = StandardScaler().fit(table[["u", "v"]][train]).transform(table[["u", "v"]])

    terms = np.column_stack([numbers, pd.get_dummies(table.town), table.flag])
    knn = KNeighborsRegressor(5).fit(terms[train], y).predict(terms[test])

    codes = np.column_stack([pd.Categorical(table.town).codes, table.flag])
    gaussian = GaussianNB().fit(numbers[train], label).predict_joint_log_proba(numbers[test])
    counts = CategoricalNB(fit_prior=False).fit(codes[train], label)
    bayes = softmax(gaussian + counts.predict_joint_log_proba(codes[test]), axis=1)[:, 1]

    imputer = SimpleImputer(strategy="median", add_indicator=True).fit(table[["area"]][train])
    pools = pd.get_dummies(table.pool)[["small", ""]]
    terms = np.column_stack([pools, imputer.transform(table[["area"]])])
    ols = LinearRegression().fit(terms[train], y)

    values = {
        "csv": table.to_csv(index=False),
        "knn": knn.tolist(),
        "naive_bayes": bayes.tolist(),
        "indicated": [ols.intercept_, *ols.coef_],
    }
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items()]
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
