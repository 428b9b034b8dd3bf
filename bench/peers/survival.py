"""The Python peers for Cox models.

A target has two columns, the time and the event. The partial deviance needs the risk of every row,
so these predict the training rows and then the held-out ones.
"""

from collections.abc import Callable

import numpy as np

from models import Array, Predictor, Task, adelie_options, alphas


def partial_loss(y: Array, eta: Array) -> Array:
    """The negative log partial likelihood of each column, for times without ties."""
    latest_first = np.argsort(-y[:, 0])
    eta, failed = eta[latest_first], y[latest_first, 1] == 1
    return np.asarray((np.log(np.exp(eta).cumsum(0)[failed]) - eta[failed]).sum(0))


def partial_deviance(train: Array, test: Array, eta: Array) -> Array:
    if not len(test):
        return np.empty(0)
    whole = partial_loss(np.vstack([train, test]), eta)
    return np.asarray(2 * (whole - partial_loss(train, eta[: len(train)])) / len(test))


def on_all_rows(solve: Callable[[Array, Array, Array], Array]) -> Predictor:
    def predict(x: Array, y: Array, test: Array) -> Array:
        path = solve(x, y[:, 0].copy(), y[:, 1].copy())
        return np.vstack([x @ path, test @ path]) if len(test) else np.empty(0)

    return predict


def coxnet(task: Task) -> Predictor:
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    def solve(x: Array, time: Array, event: Array) -> Array:
        lasso = CoxnetSurvivalAnalysis(alphas=alphas(task), l1_ratio=1.0, copy_X=False)
        path = lasso.fit(x, Surv.from_arrays(event == 1, time)).coef_
        assert path.shape[1] == task["count"], "the path stopped early"
        return np.asarray(path)

    return on_all_rows(solve)


def adelie(task: Task) -> Predictor:
    import adelie as ad

    def solve(x: Array, time: Array, event: Array) -> Array:
        glm = ad.glm.cox(np.zeros_like(time), time, event)
        state = ad.grpnet(x, glm, intercept=False, **adelie_options(task))
        return np.asarray(state.betas.toarray().T)

    return on_all_rows(solve)


MAKERS: dict[tuple[str, str], Callable[[Task], Predictor]] = {
    ("scikit-survival", "cox"): coxnet,
    ("adelie", "cox"): adelie,
}
