"""The child process of the R engine: `python r_worker.py REQUEST REPLY FUNCTION PACKAGE...`.

It is run as a script and imports nothing of the package. What it exits with is shown to the user.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

_PINNED = "pip install rpy2==3.6.6 rpy2-rinterface==3.6.5 rpy2-robjects==3.6.4"


def main(request: str, reply: str, function: str, *packages: str) -> None:
    r = _start_r()
    # NumPy comes second, or it would load a C++ library that is too old for conda's R.
    import numpy as np

    for package in packages:
        if not r.r["requireNamespace"](package, quietly=True)[0]:
            sys.exit(f'R lacks the package {package}. In R, run install.packages("{package}").')
    r.r(Path(__file__).with_name("engine.R").read_text(encoding="utf-8"))
    calls = pickle.loads(Path(request).read_bytes())
    answers = [r.globalenv[function](*(_to_r(r, x) for x in map(np.array, call))) for call in calls]
    Path(reply).write_bytes(pickle.dumps([np.array(answer) for answer in answers]))


def _start_r() -> Any:
    try:
        import rpy2.situation
    except ImportError:
        sys.exit(
            f"rpy2 is not installed. Run pip install 'hsgmrf-genomics[r]', or for R before 4.5: "
            f"{_PINNED}."
        )
    if rpy2.situation.get_r_home() is None:
        sys.exit("R was not found. Install it, and put it on the PATH or set R_HOME.")
    try:
        import rpy2.robjects
    except Exception as error:  # a mismatch shows as any of several errors of the loader
        sys.exit(
            f"rpy2 could not start R ({' '.join(str(error).split())}). rpy2 from 3.6.7 needs "
            f"R 4.5; for an older R, run {_PINNED}."
        )
    return rpy2.robjects


def _to_r(r: Any, values: Any) -> Any:
    vector = r.FloatVector(values.ravel(order="F"))
    return r.r["matrix"](vector, nrow=len(values)) if values.ndim == 2 else vector


if __name__ == "__main__":
    main(*sys.argv[1:])
