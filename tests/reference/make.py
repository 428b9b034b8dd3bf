#!/usr/bin/env python3
"""Rewrites the reference values and the CSV files beside them, using the benchmark's peers.

Arguments choose among the keys of MAKERS; the default is all.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "bench"))

from environments import python, rscript

# Each JSON file's Python environment and script.
MAKERS = {
    "values": ("python", "cases.py"),
    "losses": ("glm", "loss_cases.py"),
    "survival_curves": ("glm", "survival_curves.py"),
    "steps": ("python", "step_cases.py"),
    "ensembles": ("boosting", "ensemble_cases.py"),
}

if __name__ == "__main__":
    variables = {"RSCRIPT": rscript("glmnet"), "ADELIE_PYTHON": python("adelie")}
    variables |= {"RANGER_RSCRIPT": rscript("ranger"), "OMP_NUM_THREADS": "1"}
    for name in sys.argv[1:] or MAKERS:
        environment, script = MAKERS[name]
        subprocess.run([python(environment), HERE / script], env=os.environ | variables, check=True)
