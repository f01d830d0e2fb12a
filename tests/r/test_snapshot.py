from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hsgmrf_genomics import Graph, InputError
from hsgmrf_genomics.bridge.snapshot import freeze, thaw


def test_fields_come_back_with_their_types():
    frame = pd.DataFrame(
        {"bp": pd.array([3_000_000_000, None]), "name": ["=a", None], "sets": [("a", "b"), ()]}
    ).set_axis(["x", "y"])
    model, other_model = object(), object()
    fields = {"frame": frame, "empty": frame[:0], "graph": Graph.chain(3), "path": Path("a")}
    back = thaw(freeze(fields | {"model": [model], 1: np.inf}, model), other_model)
    pd.testing.assert_frame_equal(back["frame"], frame)
    pd.testing.assert_frame_equal(back["empty"], frame[:0])
    assert back["graph"].edges.tolist() == [[0, 1], [1, 2]]
    assert (back["path"], back["model"], back[1]) == (Path("a"), [other_model], np.inf)


def test_only_this_packages_records_are_rebuilt():
    foreign = freeze(pytest.mark.skip.mark, object())
    with pytest.raises(InputError, match="holds a Mark"):
        thaw(foreign, None)
