#!/usr/bin/env python3
"""Rewrites values.json and the CSV files beside it, using the benchmark's peers."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "bench"))

from environments import python, rscript

if __name__ == "__main__":
    environment = os.environ | {"RSCRIPT": rscript(), "OMP_NUM_THREADS": "1"}
    sys.exit(subprocess.run([python(), HERE / "cases.py"], env=environment).returncode)
