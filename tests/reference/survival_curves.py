"""Writes survival_curves.json: survfit's curves for the first rows. Run it through make.py."""

import numpy as np

from fits import Keys
from loss_experiment import described, trained, versions
from loss_problem import EVERY_ROW, Problem, data
from loss_scores import EVENT, TIME, curves
from output import write
from polish import require

# Rows die at the first and last, so those show which side of a step counts.
TIMES = np.array([5, 17.5, 30])
SHOWN = np.arange(len(TIME)) < 5
MODELS: dict[str, Keys] = {
    "efron": {"kind": "cox", "penalty": "none"},
    "breslow": {"kind": "cox", "penalty": "none", "ties": "breslow"},
    "kaplan-meier": {"kind": "baseline"},
}


def case(name: str, dataset: Keys, model: Keys) -> Keys:
    """`survival` has a list for each row, with a value for each time."""
    p = Problem(dataset, model)
    survival = curves(p, trained(p, "survival"), EVERY_ROW, SHOWN, TIMES)
    found = described(name, "survival survfit", dataset, model, {"scheme": "none"})
    return found | {"metrics": ["c_index"], "times": TIMES, "survival": survival}


if __name__ == "__main__":
    require(np.isin(TIMES[[0, -1]], TIME[EVENT == 1]).all(), "no row dies at a shown time")
    cases = [case(name, data("time"), model) for name, model in MODELS.items()]
    cases += [case(f"{name}-weights", data("time", weights="w"), m) for name, m in MODELS.items()]
    write("survival_curves.json", versions(), cases)
