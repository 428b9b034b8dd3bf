"""The Python peers. Each maker does its imports, which are not timed, and returns a predictor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Task = dict[str, Any]
# Scaled training features, their target and held-out features give one column of predictions per
# candidate: log odds, for two classes.
Predictor = Callable[[Array, Array, Array], Array]
# Scaled features and a centred target give a matrix of coefficients per L1 share.
Solver = Callable[[Array, Array], list[Array]]


def model(task: Task) -> Task:
    return dict(task["spec"]["model"][0])


def alphas(task: Task) -> Array:
    return np.array(model(task)["alpha"])


def centred(solve: Solver) -> Predictor:
    return lambda x, y, test: np.hstack([test @ b for b in solve(x, y - y.mean())]) + y.mean()


def enet_path(task: Task) -> Predictor:
    from sklearn.linear_model import enet_path

    def solve(x: Array, y: Array) -> list[Array]:
        options = {"precompute": x.T @ x, "Xy": x.T @ y, "check_input": False, "copy_X": False}
        options["alphas"] = alphas(task)
        return [enet_path(x, y, l1_ratio=ratio, **options)[1] for ratio in task["l1_ratios"]]

    return centred(solve)


def logistic_ridge(task: Task) -> Predictor:
    """Warm starts down the path, as `LogisticRegressionCV` does."""
    from sklearn.linear_model import LogisticRegression

    def log_odds(x: Array, y: Array, test: Array) -> Array:
        fit, rows = LogisticRegression(warm_start=True), np.ascontiguousarray(x)
        fits = (fit.set_params(C=1 / (alpha * len(y))).fit(rows, y) for alpha in alphas(task))
        return np.column_stack([test @ fit.coef_[0] + fit.intercept_ for fit in fits])

    return log_odds


def least_squares(_: Task) -> Predictor:
    return centred(lambda x, y: [np.linalg.solve(x.T @ x, x.T @ y)[:, None]])


def celer(task: Task) -> Predictor:
    from celer import celer_path

    def solve(x: Array, y: Array) -> list[Array]:
        options = {"alphas": alphas(task), "tol": 1e-4}
        return [celer_path(x, y, "lasso", l1_ratio=r, **options)[1] for r in task["l1_ratios"]]

    return centred(solve)


def adelie_options(task: Task) -> dict[str, Any]:
    return {"lmda_path": alphas(task), "early_exit": False, "progress_bar": False}


def adelie(task: Task) -> Predictor:
    import adelie as ad

    options, ratios = adelie_options(task), task["l1_ratios"]

    def solve(x: Array, y: Array) -> list[Array]:
        if len(x) > x.shape[1]:
            a, v = np.asfortranarray(x.T @ x / len(x)), x.T @ y / len(x)
            states = [ad.gaussian_cov(a, v, alpha=ratio, **options) for ratio in ratios]
        else:
            glm = ad.glm.gaussian(y)
            states = [ad.grpnet(x, glm, alpha=r, intercept=False, **options) for r in ratios]
        return [state.betas.toarray().T for state in states]

    def log_odds(x: Array, y: Array, test: Array) -> Array:
        glm = ad.glm.binomial(y.astype(float))
        states = [ad.grpnet(x, glm, alpha=ratio, **options) for ratio in ratios]
        return np.hstack([test @ s.betas.toarray().T + s.intercepts for s in states])

    return log_odds if task["classes"] else centred(solve)


def ridge(task: Task) -> Predictor:
    def solve(x: Array, y: Array) -> list[Array]:
        is_tall = len(x) > x.shape[1]
        values, vectors = np.linalg.eigh(x.T @ x if is_tall else x @ x.T)
        rotated = vectors.T @ (x.T @ y if is_tall else y)
        solutions = vectors @ (rotated[:, None] / (values[:, None] + alphas(task)))
        return [solutions if is_tall else x.T @ solutions]

    return centred(solve)


def one_by_one(estimators: list[Any]) -> Predictor:
    """For the models that scikit-learn has no path function for."""

    def predict(x: Array, y: Array, test: Array) -> Array:
        fits = [estimator.fit(x, y) for estimator in estimators]
        return np.column_stack([fit.predict(test) if len(test) else [] for fit in fits])

    return predict


def absolute(task: Task) -> Predictor:
    from sklearn.linear_model import QuantileRegressor

    # The pinball loss at the median is half the absolute loss.
    return one_by_one([QuantileRegressor(alpha=alpha / 2) for alpha in alphas(task)])


def tree(task: Task) -> Predictor:
    from sklearn.tree import DecisionTreeRegressor

    depths = model(task)["max_depth"]
    return one_by_one([DecisionTreeRegressor(max_depth=d, random_state=0) for d in depths])


def mlp(task: Task) -> Predictor:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.neural_network import MLPRegressor
    from sklearn.preprocessing import StandardScaler

    keys = model(task)
    network = MLPRegressor(
        hidden_layer_sizes=keys["hidden"],
        alpha=0,
        batch_size=keys["batch_size"],
        learning_rate_init=keys["learning_rate"],
        max_iter=keys["epochs"],
        n_iter_no_change=keys["epochs"],
        random_state=0,
    )
    return one_by_one([TransformedTargetRegressor(network, transformer=StandardScaler())])


def knn(task: Task) -> Predictor:
    from sklearn.neighbors import NearestNeighbors

    ks = np.array(model(task)["k"])

    def predict(x: Array, y: Array, test: Array) -> Array:
        nearest = NearestNeighbors(n_neighbors=ks.max()).fit(x).kneighbors(test, None, False)
        return np.asarray(y[nearest].cumsum(axis=1)[:, ks - 1] / ks)

    return predict


MAKERS = {
    ("scikit-learn", "penalised"): lambda task: (logistic_ridge if task["classes"] else enet_path)(
        task
    ),
    ("numpy", "least-squares"): least_squares,
    ("celer", "penalised"): celer,
    ("adelie", "penalised"): adelie,
    ("numpy", "penalised"): ridge,
    ("scikit-learn", "absolute"): absolute,
    ("scikit-learn", "tree"): tree,
    ("scikit-learn", "mlp"): mlp,
    ("scikit-learn", "knn"): knn,
}
