"""Builds runexp and installs the peers, all below target/bench."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
# Resolved, so that checkouts which share the folder through a link also share its installs.
WORK = (ROOT / "target" / "bench").resolve()

PYTHON_PACKAGES = {
    "python": ["scikit-learn==1.9.1", "celer==0.7.4", "pyarrow"],
    # adelie needs NumPy below 2.
    "adelie": ["adelie==1.1.52", "numpy<2", "pandas<3", "pyarrow==17"],
}
R_PACKAGES = ["r-glmnet", "r-leaps", "r-data.table", "r-jsonlite"]


def install_once(folder: Path, commands: list[list[str]]) -> None:
    stamp = folder / "installed-with"
    if stamp.exists() and stamp.read_text() == repr(commands):
        return
    print(f"installing {folder}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    stamp.write_text(repr(commands))


@cache
def python(environment: str = "python") -> str:
    folder = WORK / environment
    executable = str(folder / "bin" / "python")
    pip = [executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    venv = [sys.executable, "-m", "venv", str(folder)]
    install_once(folder, [venv, pip + PYTHON_PACKAGES[environment]])
    return executable


@cache
def rscript() -> str:
    installer = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if installer is None:
        sys.exit("the R peers come from conda-forge: put micromamba, mamba or conda on PATH")
    folder = WORK / "r"
    create = [installer, "create", "--yes", "--prefix", str(folder), "--channel", "conda-forge"]
    install_once(folder, [create + R_PACKAGES])
    return str(folder / "bin" / "Rscript")


@cache
def runexp() -> str:
    subprocess.run(["cargo", "build", "--release", "--quiet"], check=True, cwd=ROOT)
    return str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "runexp")


def peer_command(peer: str) -> list[str]:
    if peer == "glmnet":
        # One BLAS thread per forked fold.
        return ["env", "OPENBLAS_NUM_THREADS=1", rscript(), str(BENCH / "peers.R"), peer]
    return [python("adelie" if peer == "adelie" else "python"), str(BENCH / "peers.py"), peer]
