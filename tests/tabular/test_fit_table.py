import numpy as np
import pandas as pd
import pytest

from hsgmrf_genomics import DataWarning, Graph, HSGMRFRegressor, InputError, fit_table, predict
from hsgmrf_genomics.cli import main

NAMES = list("abcdefgh")
EDGES = [("a", "b"), ("b", "c"), ("d", "e"), ("f", "g")]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 8)), columns=NAMES)
    frame[["b", "c"]] += frame[["a"]].to_numpy()
    return frame.assign(y=frame[["a", "b", "c"]].sum(axis=1) + rng.normal(0, 0.5, 80))


def test_the_fit_and_its_predictions_are_the_estimators(table):
    graph = Graph.from_edges(EDGES, NAMES)
    model = HSGMRFRegressor(graph, random_state=1).fit(table[NAMES], table["y"])
    result = fit_table(table.assign(ID=range(80), site="x", z=1), "y", EDGES, ignore="z", seed=1)
    assert result.model.coef_ == pytest.approx(model.coef_)
    assert result.regions["members"][0] == ("a", "b", "c")
    assert result.dropped == {"ignored columns": ["z"], "columns without numbers": ["site"]}
    for fit in (model, result.model):
        found = predict(fit, table.iloc[:, ::-1])["predicted"].to_numpy()
        assert found == pytest.approx(model.predict(table[NAMES]))


def test_the_shell_keeps_signs_and_reports_unknown_names(table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table.to_csv("table.csv")
    (tmp_path / "edges.csv").write_text("source,target,sign\na,b,1\nb,c,1\nd,e,-1\na,q,1\n")
    command = "fit table.csv --trait y --edges edges.csv --seed 1 --cv 2 --out ."
    assert main(command.split()) == 0
    assert "not among the predictors: 'q'" in capsys.readouterr().err
    assert pd.read_csv("coefficients.csv")["name"].tolist() == NAMES
    assert pd.read_csv("regions.csv")["members"][0] == "a;b;c"
    assert pd.read_csv("fitted_edges.csv")["sign"].tolist() == [1, 1, -1]


def test_a_result_with_no_region_is_written(table, tmp_path):
    with pytest.warns(DataWarning, match="'a', 'b', 'c'"):
        result = fit_table(table.iloc[:, 3:], "y", EDGES, level=0.9999, seed=1)
    result.write(tmp_path)
    assert pd.read_csv(tmp_path / "regions.csv").empty


def test_mistakes_are_refused(table):
    with pytest.raises(InputError, match="'y' is the trait itself"):
        fit_table(table, table["y"].to_numpy(), EDGES)
    with pytest.raises(InputError, match="No edge joins two predictors"):
        fit_table(table, "y", [("A1", "B1")])
    with pytest.raises(InputError, match="several columns named 'a'"):
        fit_table(table.rename(columns={"h": "a"}), "y", EDGES)
    with pytest.raises(InputError, match="row 2, column 'h': 'oops' is not a number"):
        fit_table(table.assign(h=[1, "oops", *range(78)]), "y", EDGES)
