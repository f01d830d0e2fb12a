"""mclust, glasso and CVglasso, through rpy2 in a child process.

In this process rpy2 would take over Ctrl-C.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.expression.glasso import TOLERANCE, Task
from hsgmrf_genomics.sampler.compiled import Floats, Ints

_WORKER = Path(__file__).with_name("r_worker.py")


def mclust_labels(profiles: Floats, packages: Sequence[str]) -> Ints:
    """The mixture component of each gene. `packages` are checked first, to fail before the wait."""
    return call_r("mixture_labels", [(profiles,)], ["mclust", *packages])[0].astype(np.int64)


def glasso_paths(tasks: Sequence[Task]) -> list[Floats]:
    return call_r("precision_path", [(*task, TOLERANCE) for task in tasks], ["glasso"])


def cvglasso_precisions(clusters: Sequence[Floats]) -> list[Floats]:
    return call_r("cvglasso_precision", [(values,) for values in clusters], ["CVglasso"])


def call_r(function: str, calls: list[tuple[Any, ...]], packages: Sequence[str]) -> list[Floats]:
    """Call a function of engine.R once for each tuple of arrays."""
    with tempfile.TemporaryDirectory(prefix="hsgmrf-r-") as folder:
        request, reply = Path(folder, "request"), Path(folder, "reply")
        request.write_bytes(pickle.dumps(calls))
        # -P keeps the modules beside the script from hiding others.
        _run([sys.executable, "-P", _WORKER, request, reply, function, *packages], folder)
        return pickle.loads(reply.read_bytes())


def _run(command: list[str | Path], folder: str) -> None:
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
        env=_environment(folder),
    )
    with child:
        try:
            errors = child.communicate()[1]
        finally:  # subprocess.run does not wait for the child after Ctrl-C
            child.kill()
            child.wait()
    if child.returncode:
        reason = " ".join(_last_words(errors).split()) or f"status {child.returncode}."
        raise InputError(f"The R engine stopped: {reason} The engine 'python' needs no R.")


def _environment(folder: str) -> dict[str, str]:
    # reticulate sets this variable to tell rpy2 that R already runs, which is untrue of the child.
    inherited = {key: value for key, value in os.environ.items() if key != "R_SESSION_INITIALIZED"}
    return inherited | {"TMPDIR": folder}


def _last_words(errors: str) -> str:
    """R's own error message, which may span lines, or else the last line."""
    _, found, message = errors.rpartition("RRuntimeError:")
    return message if found else errors.strip().rpartition("\n")[2]
