"""The Python peer for counts with categories and an exposure, which it takes as a data frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glms import glum_lasso, poisson_deviance
from models import Array, Task

# Training and held-out rows give each alpha's held-out loss.
Scorer = Callable[[Any, Any], Array]
NOT_FEATURES = ["exposure", "y", "fold"]


def spreads(column: Any) -> Array:
    """Each term's population sd. As L1 factors, these stand in for standardising the terms."""
    if column.dtype != "category":
        return np.array([column.std(ddof=0)])
    shares = np.bincount(column.cat.codes, minlength=len(column.cat.categories)) / len(column)
    return np.asarray(np.sqrt(shares * (1 - shares)))


def glum(task: Task) -> Scorer:
    import tabmat

    lasso = glum_lasso(task)

    def score(train: Any, test: Any) -> Array:
        x = train.drop(columns=NOT_FEATURES)
        lasso.set_params(P1=np.concatenate([spreads(x[name]) for name in x]))
        fit = lasso.fit(x, train["y"], offset=np.log(train["exposure"]))
        if test.empty:
            return np.empty(0)
        # glum's own `predict` would encode the rows again for every alpha.
        terms = tabmat.from_pandas(test[x.columns])
        eta = np.array([terms.matvec(np.ascontiguousarray(b)) for b in fit.coef_path_]).T
        eta += fit.intercept_path_ + np.log(test[["exposure"]].to_numpy())
        return np.asarray(poisson_deviance(test[["y"]].to_numpy(), eta).mean(0))

    return score


MAKERS = {"glum": glum}
