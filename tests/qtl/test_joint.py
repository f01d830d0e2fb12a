"""Several traits in one model, as a geneticist gives and reads them."""

import json

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from simulated_crosses import even_map, gametes, plain_table

from benchmarks import founders
from hsgmrf_genomics import Graph, InputError, load_fit, map_joint, map_qtl, map_traits, predict
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.io.tables.table import as_table

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
MAP, SITES = even_map("123", 16, 5.0), ["north", "south", "east", "west"]
QTL = {5: [0.6] * 4, 24: [0.6, 0.6, -0.6, -0.6], 40: [0.8, 0, 0, 0]}
QUICK = {"seed": 1, "n_draws": 100}
CROSS = {"map": MAP, "cross_type": "dh", "step": 0, "error_prob": 1e-4, **QUICK}
# Four standard errors of an effect among 200 lines, with a noise sd of 1.
ERRORS = 4 / 200**0.5


def simulate(qtl=QTL, n=200, seed=0, names=SITES):
    """The noise has unit variance, and a correlation of 0.5 between traits."""
    states, rng = gametes(MAP, n, seed)[0], np.random.default_rng([seed, 7])
    noise = (rng.normal(size=(n, 1)) + rng.normal(size=(n, len(names)))) / 2**0.5
    values = sum(np.outer(2 * states[:, at] - 1, effects) for at, effects in qtl.items()) + noise
    ids = pd.Index([f"L{seed}_{number}" for number in range(n)], name="id")
    return plain_table(states, MAP).assign(id=ids), pd.DataFrame(20 + values, ids, names)


GENOTYPES, WIDE = simulate()


def fit(pheno, genotypes=GENOTYPES, **options):
    pheno = pheno.reset_index() if pheno.index.name else pheno
    return map_joint(genotypes, pheno=pheno, **CROSS | options)


def effects(result):
    return result.by_region_and_trait("effect")


def words(result):
    return " ".join(str(result).split())


def long_form(wide=WIDE):
    """Two replicates, whose means are the wide values."""
    rows = wide.reset_index().melt("id", var_name="environment").rename(columns={"id": "line"})
    apart = np.random.default_rng(0).normal(0, 0.4, len(rows))
    copies = [
        rows.assign(rep=n, value=rows["value"] + sign * apart) for n, sign in [(1, 1), (2, -1)]
    ]
    return pd.concat(copies, ignore_index=True)


@pytest.fixture(scope="module")
def result():
    return fit(WIDE)


def test_patterns_effects_and_noise_are_those_simulated(result):
    assert list(result.regions["pattern"]) == ["consistent", "trade-off", "specific"]
    np.testing.assert_allclose(effects(result), list(QTL.values()), atol=ERRORS)
    np.testing.assert_allclose(result.noise_correlation, 0.5 + 0.5 * np.eye(4), atol=ERRORS)
    drawn = result.effect_draws()[:, :, 1].reshape(-1, 4)
    np.testing.assert_allclose(drawn[drawn.any(axis=1)].mean(axis=0), effects(result)[1])
    narrow = result.at_level(0.8).effects.query("region == 2")
    assert (narrow["lower"] > result.effects.query("region == 2")["lower"]).all()


def test_units_do_not_matter(result):
    units = np.array([1e-6, 1, 1e6, 1e3])
    np.testing.assert_allclose(effects(fit(WIDE * units)) / units, effects(result), atol=1e-6)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["line", "environment", "value", "replicate"], {}),
        (["Genotype", "Env_ID", "Plot yield", "Rep No."], {}),
        (["RIL", "SiteYear", "days to flower", "BLOCK"], {}),
        (["line", "farm", "value", "rep"], {"interact": "Farm"}),
    ],
)
def test_the_long_form_is_the_wide_means(result, names, options):
    long = fit(long_form().set_axis(names, axis=1), **options)
    assert long.traits == SITES
    np.testing.assert_allclose(effects(long), effects(result), atol=1e-6)


def test_site_and_year_make_an_environment(result):
    rows = long_form()
    number = pd.factorize(rows.pop("environment"))[0]
    long = fit(rows.assign(Site=np.where(number < 2, "A", "B"), Year=2010 + number % 2))
    assert long.traits == ["A:2010", "A:2011", "B:2010", "B:2011"]
    np.testing.assert_allclose(effects(long), effects(result), atol=1e-6)


def test_a_missing_code_is_judged_within_its_trait():
    rows = long_form(WIDE + np.array([0, -29, 1000, 0])).drop(index=range(900, 1600, 3))
    is_gap = (rows["environment"] == "east") & (rows.index % 5 == 0)
    coded, blank = (fit(rows.assign(value=rows["value"].mask(is_gap, gap))) for gap in (-9, np.nan))
    assert "In 'east', took '-9" in words(coded)
    np.testing.assert_array_equal(effects(coded), effects(blank))


def test_many_blocks_of_each_site_neither_shrink_effects_nor_spoil_predictions(result):
    rows, rng = long_form().query("rep == 1").drop(columns="rep"), np.random.default_rng(1)
    block = np.concatenate([rng.permutation(200) // 4 + 50 * site for site in range(4)])
    rows["value"] = WIDE.to_numpy().ravel("F") + rng.normal(0, 3, 200)[block]
    rows["block"] = [f"b{number}" for number in block]
    blocked = fit(rows.iloc[:-1], covariates=["block"], family="gaussian", n_draws=400)
    # The blocks take a quarter of each effect. This slope has a standard error of 0.04.
    slope = np.sum(effects(blocked) * effects(result)) / np.sum(effects(result) ** 2)
    assert slope == pytest.approx(1, abs=0.15)
    (last,) = blocked.predictions.itertuples()
    assert last.lower < WIDE.iloc[-1, -1] < last.upper < last.lower + 6
    assert len(blocked.predict(GENOTYPES.head(2))) == 8


def test_a_typo_and_skew_do_no_harm(result):
    untidy = WIDE.assign(east=np.exp(WIDE["east"] - 20))
    untidy.iloc[3, 1] *= 100
    found = fit(untidy)
    assert list(found.regions["pattern"]) == list(result.regions["pattern"])
    assert "L0_3 in south" in words(found)
    assert found.summary["fitted_by_ranks"] and found.settings["ranked"] == ["east"]
    np.testing.assert_allclose(effects(found)[:, 1], effects(result)[:, 1], atol=0.1)


def test_weights_discount_noisy_lines():
    weights = np.tile([1, 0.01], 100)
    noisy = (
        WIDE + np.random.default_rng(2).normal(size=WIDE.shape) * (1 / weights[:, None] - 1) ** 0.5
    )
    found = fit(noisy.assign(w=weights), weights="w")
    np.testing.assert_allclose(effects(found), list(QTL.values()), atol=ERRORS * 2**0.5)


def test_selective_genotyping_does_not_inflate_effects():
    genotypes, values = simulate({24: [0.5, 0.5]}, 600, names=SITES[:2])
    genotypes.iloc[values["north"].rank(pct=True).between(0.2, 0.8).to_numpy(), 1:] = "-"
    found = fit(values, genotypes)
    assert "more fully genotyped" in words(found)
    # Among the extremes alone it is 1.0 in the north. The standard error is 0.06.
    np.testing.assert_allclose(effects(found), [[0.5, 0.5]], atol=0.24)


@pytest.mark.parametrize("seed", [1, 2])
def test_one_qtl_is_told_from_two(seed):
    one = fit(*simulate({24: [0.8, 0.8]}, 300, seed, SITES[:2])[::-1])
    assert "One QTL acting on several traits" in words(one) and len(one.regions) == 1
    two = fit(*simulate({23: [0.8, 0], 26: [0, 0.8]}, 300, seed, SITES[:2])[::-1])
    assert "two QTL and not one" in words(two) and "One QTL acting" not in words(two)


def test_predictions_borrow_across_traits_and_cover_the_truth(tmp_path):
    genotypes, truth = simulate(n=600, seed=3)
    seen = truth.copy()
    seen.iloc[300:, 2:] = np.nan
    found = fit(seen, genotypes)
    table, hidden = found.predictions, truth.iloc[300:, 2:].to_numpy().ravel()
    assert table["lower"].le(hidden).mul(table["upper"].ge(hidden)).mean() == pytest.approx(
        0.95, abs=0.04
    )
    # Two sites leave 2/3 of the noise variance at a third. The standard error is 0.04.
    assert np.mean((table["predicted"] - hidden) ** 2) == pytest.approx(2 / 3, abs=0.16)

    found.write(tmp_path)
    new, two_sites = genotypes.iloc[300:], seen.iloc[300:, :2].reset_index()
    again = predict(tmp_path, new, covariates=two_sites).query("trait in ['east', 'west']")
    np.testing.assert_allclose(again["predicted"], table["predicted"], atol=1e-4)
    alone = predict(tmp_path, new).query("trait in ['east', 'west']")
    assert np.mean((alone["predicted"] - hidden) ** 2) == pytest.approx(1, abs=0.25)


def test_new_lines_may_be_long_or_wide_whatever_the_fit_was(result):
    genotypes, truth = simulate(n=20, seed=4)
    wide, long = truth.iloc[:, :2].reset_index(), long_form(truth.iloc[:, :2])
    expected, of_rows = result.predict(genotypes, wide), fit(long_form())
    for model, pheno in [(of_rows, long), (of_rows, wide), (result, long)]:
        pd.testing.assert_frame_equal(model.predict(genotypes, pheno), expected, atol=1e-4)


def test_groups_have_their_own_effects_and_predictions(tmp_path):
    genotypes, both = simulate({5: [0.8] * 4, 24: [0.8, -0.8] * 2}, 400)
    is_male = np.arange(400) % 2 == 1
    own = np.where(is_male[:, None], both[["south", "west"]] + 5, both[["north", "east"]])
    pheno = pd.DataFrame(own, both.index, ["a", "b"]).assign(sex=np.where(is_male, "m", "f"))
    pheno.iloc[:2, 0] = np.nan
    options = CROSS | {"pheno": pheno.reset_index(), "interact": "sex"}
    one, two = map_qtl(genotypes, "a", **options), map_joint(genotypes, **options)
    np.testing.assert_allclose(effects(one), [[0.8, 0.8], [0.8, -0.8]], atol=ERRORS)
    assert list(one.predictions["trait"]) == ["f", "m"]
    assert list(two.predictions["trait"]) == ["a:f", "a:m"]
    assert two.predictions["predicted"].to_numpy() == pytest.approx(own[:2, 0], abs=3.5)
    new = two.predict(genotypes.head(2), pheno.head(2).reset_index())
    assert list(new["trait"]) == ["a:f", "b:f", "a:m", "b:m"]
    map_traits(genotypes, out=tmp_path, **options)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "a/effects.csv")["effect"], one.effects["effect"]
    )


def test_a_region_of_dominance_is_described_by_its_dominance():
    copies, rng = gametes(MAP, 300).sum(axis=0), np.random.default_rng(0)
    values = np.outer(copies[:, 24] == 1, [1.5, -1.5]) + rng.normal(size=(300, 2))
    pheno = pd.DataFrame(values, columns=["up", "down"]).reset_index(names="id")
    found = fit(pheno, plain_table(copies, MAP, "AHB"), cross_type="f2")
    np.testing.assert_allclose(effects(found), [[1.5, -1.5]], atol=0.5)  # four standard errors
    assert "dominance trade-off (1.00) up down" in words(found)
    assert found.effects["dominance_probability"].min() > 0.9


def test_a_chain_is_ordered_by_its_numbers_and_treated_alike():
    times = np.arange(0, 120, 3)
    curve = np.sin(times / 40)
    genotypes, values = simulate({24: curve}, names=[f"day{time}" for time in times])
    values["day60"] = np.exp(values["day60"] - 20)
    found = fit(values[sorted(values)], genotypes, trait_graph="chain")
    assert found.traits == found.settings["ranked"] == list(values)
    np.testing.assert_allclose(effects(found)[0, times != 60], curve[times != 60], atol=ERRORS)


def test_an_edge_list_may_have_cycles_signs_and_strangers(tmp_path):
    edges = "source,target,sign\nnorth,south,1\nsouth,east,-1\neast,north,-1\nmoon,west,1\n"
    (path := tmp_path / "edges.csv").write_text(edges)
    found = fit(WIDE, trait_graph=path)
    assert "linked by 3 edges" in words(found) and "left out: 'moon'" in words(found)
    np.testing.assert_allclose(effects(found), list(QTL.values()), atol=ERRORS)
    assert "3 edges" in words(fit(WIDE, trait_graph=Graph.chain(4, nodes=SITES), n_draws=20))


def test_a_panel_with_families(tmp_path):
    rng, family = np.random.default_rng(5), np.arange(240) // 30
    copies = rng.binomial(2, rng.uniform(0.15, 0.85, (8, 150))[family]).astype(float)
    values = np.outer(copies[:, 70], [0.9, -0.9]) + rng.normal(size=(8, 2))[family]
    ids, bp = [f"i{n}" for n in range(240)], np.arange(1, 151) * 100_000
    about = {"iid": ids, "chromosome": ["1"] * 150, "bp_position": bp}
    to_bed(tmp_path / "a.bed", copies, about | {"allele_1": ["T"] * 150, "allele_2": ["C"] * 150})
    pheno = pd.DataFrame(values + rng.normal(size=(240, 2)), columns=["a", "b"]).assign(IID=ids)
    found = map_joint(tmp_path / "a.bed", ["a", "b"], pheno=pheno, **QUICK)
    (region,) = found.regions.itertuples()
    assert region.peak == bp[70] and region.pattern == "trade-off"
    sign = 1 if region.allele == "T" else -1
    np.testing.assert_allclose(sign * effects(found), [[0.9, -0.9]], atol=0.45)  # se 0.11
    assert found.summary["kinship_share"] > 0.1


def test_founders_have_an_effect_on_each_trait():
    cross, _, truth = founders.simulate(4, 1, 300, 1)
    y = cross.as_table().numbers("y")
    pheno = pd.DataFrame({"y": y, "z": np.random.default_rng(0).normal(size=300) - y})
    found = map_joint(cross.with_phenotypes(as_table(pheno, "traits")), **QUICK)
    assert list(found.regions["pattern"]) == ["trade-off"]
    estimated = found.effects.filter(regex="^effect_.$")
    np.testing.assert_allclose(estimated, [truth, -truth], atol=0.56)  # se 0.14


def test_the_folder_keeps_names_as_text_and_shows_no_mean_of_the_traits(tmp_path, capsys):
    names = ["<script>a</script>", "=1+1", r"$\frac{a$", "é, --seed"]
    files = {"cross": GENOTYPES, "pheno": WIDE.set_axis(names, axis=1).reset_index(), "map": MAP}
    for name, table in files.items():
        table.to_csv(tmp_path / name, index=False)
    out, given = tmp_path / "out", [f"--{name}={tmp_path / name}" for name in ("pheno", "map")]
    command = ["qtl", str(tmp_path / "cross"), *given, "--all-traits", "--joint", f"--out={out}"]
    for seed in "12":
        assert main([*command, "--cross-type=dh", "--draws=50", "--jobs=1", "--seed", seed]) == 0
    assert not list(out.glob("earlier*")) and names[3] in capsys.readouterr().out
    assert names[0] not in (out / "report.html").read_text(encoding="utf-8")
    assert list(pd.read_csv(out / "effects.csv")["trait"][:2]) == [names[0], "'=1+1"]
    assert list(json.loads((out / "summary.json").read_text("utf-8"))["noise_sd"]) == names
    for table in ("regions.csv", "coefficients.csv"):
        assert not {"effect", "mean", "lower"} & set(pd.read_csv(out / table))
    with pytest.raises(InputError, match=r"effects\.csv"):
        load_fit(out)
    assert main(["predict", str(out), str(tmp_path / "cross"), f"--out={tmp_path / 'p.csv'}"]) == 0
    assert len(pd.read_csv(tmp_path / "p.csv")) == 800


def test_no_region_is_an_answer(tmp_path):
    found = fit(simulate({0: [0] * 4})[1])
    assert found.effects.empty and "No region was found" in words(found)
    assert "effect" not in found.suggestive and found.effect_draws().size == 0
    found.write(tmp_path)
    assert predict(tmp_path, GENOTYPES.head(1))["predicted"].to_numpy() == pytest.approx(
        20, abs=0.4
    )


@pytest.mark.parametrize(
    ("pheno", "options", "says"),
    [
        (WIDE, {"traits": "north"}, "at least two traits"),
        (WIDE, {"cv": 3}, "takes no `cv`"),
        (WIDE, {"traits": "north", "interact": "south"}, "needs two levels"),
        (WIDE.assign(copy=2 * WIDE["north"]), {}, "have the same values"),
        (long_form().rename(columns={"environment": "farm"}), {}, "'farm'.*`interact`"),
        (simulate({0: [0] * 70}, names=[f"t{n}" for n in range(70)])[1], {}, "too many"),
    ],
)
def test_refusals_name_the_cause(pheno, options, says):
    with pytest.raises(InputError, match=says):
        fit(pheno, **options)
