"""Answers loss_peers.py with adelie, which needs an environment of its own."""

import json
import sys
from typing import Any

import adelie
import numpy as np


def likelihood(family: str, y: Any, w: Any, event: Any, ties: str) -> Any:
    if family == "cox":
        return adelie.glm.cox(np.zeros_like(y), y, event, weights=w, tie_method=ties)
    if family == "multinomial":
        return adelie.glm.multinomial(np.eye(int(y.max()) + 1)[y.astype(int)], weights=w)
    name = {"squared": "gaussian", "logistic": "binomial"}.get(family, family)
    return getattr(adelie.glm, name)(y, weights=w)


def fit(family: str, ties: str, alpha: float, ratio: float, **lists: Any) -> Any:
    """Each group is a run of columns from one of `starts`, and weighs the root of its size."""
    x, y, w, event, offset = (np.array(lists[k], float) for k in ["x", "y", "w", "event", "offset"])
    outputs = int(y.max()) + 1 if family == "multinomial" else 1
    state = adelie.grpnet(
        np.asfortranarray(x),
        likelihood(family, y, w / w.sum(), event, ties),
        groups=np.array(lists["starts"]),
        alpha=ratio,
        offsets=offset if outputs == 1 else None,
        # adelie divides a multinomial's loss by the number of classes.
        lmda_path=alpha / outputs * np.array([4.0, 2.0, 1.0]),
        intercept=family != "cox",
        tol=1e-22,
        irls_tol=1e-20,
        newton_tol=1e-14,
        early_exit=False,
        progress_bar=False,
    )
    slopes = state.betas.toarray()[2].reshape(-1, outputs).T
    return np.column_stack([np.atleast_1d(state.intercepts[2]), slopes]).tolist()


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(fit(**json.loads(line)["arguments"])), flush=True)
