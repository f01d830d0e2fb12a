# %% [markdown]
# # Your own graph
#
# Any links between predictors can be a graph: a pathway, a protein network, places in a field. A
# link says that two effects are probably alike, and the data may overrule it. Here the truth is
# known, because we simulate it.

# %%
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hsgmrf_genomics import Graph, HSGMRFRegressor, load_fit

rng = np.random.default_rng(1)
pathways, members = "ABCDEFGH", range(10)
names = [f"{pathway}{member}" for pathway in pathways for member in members]
truth = pd.Series(0.0, names)
truth["B0":"B9"] = 0.5
truth["B9"] = -0.5
X = pd.DataFrame(rng.standard_normal((60, len(names))), columns=names)
y = X @ truth + rng.standard_normal(len(X))

# %% [markdown]
# ## Build the graph
#
# Each pathway has a regulator, number 0, that is linked to its nine targets. A sign of +1 says
# that two effects agree, and -1 that they are opposite: the last target is repressed. Without
# signs, they are taken from the predictors' correlations.
#
# Nodes are matched to the columns by name. `Graph.chain`, `Graph.from_groups` and
# `Graph.from_adjacency` build other shapes.

# %%
pairs = [(f"{pathway}0", f"{pathway}{target}") for pathway in pathways for target in members[1:]]
signs = [-1 if target.endswith("9") else 1 for _, target in pairs]
graph = Graph.from_edges(pairs, nodes=names, signs=signs)
print(graph)

# %% [markdown]
# ## Fit with and without it

# %%
fits = {
    "With the graph": HSGMRFRegressor(graph, random_state=1).fit(X, y),
    "Plain horseshoe": HSGMRFRegressor(prior="hs", random_state=1).fit(X, y),
}
figure = Figure(figsize=(8, 5), layout="constrained")
for axes, (title, fit) in zip(figure.subplots(2, sharey=True), fits.items(), strict=True):
    table = fit.summary(level=0.95)
    axes.vlines(table.index, table["lower"], table["upper"], color="0.75", label="95% interval")
    axes.plot(table["mean"], ".", color="#0072B2", label="Posterior mean")
    axes.plot(truth.to_numpy(), "_", color="#D55E00", label="Truth")
    axes.set_xticks(table.index[:: len(members)], names[:: len(members)])
    axes.set(title=title, ylabel="Effect")
    error = np.linalg.norm(fit.coef_ - truth)
    print(f"{title}: {table['selected'].sum()} selected, distance from the truth {error:.2f}")
figure.axes[0].legend(frameon=False, ncols=3)
figure.savefig("own_graph.png")

# %% [markdown]
# ![Estimates with and without the graph](own_graph.png)
#
# ## Read the result
#
# A predictor is `selected` if its interval excludes zero. Each effect here is too small to be sure
# of alone, but the graph lets the ten of pathway B pool their evidence.
#
# This graph is right by construction. A wrong one can do worse than none, so on real data compare
# the two by cross-validation: the estimator works in scikit-learn's `cross_val_score`.

# %%
model = fits["With the graph"]
print(model.summary().query("selected").round(2))

# %% [markdown]
# `rhat` compares four chains and should be at most 1.01. `ess` is the number of independent draws
# that they are worth, and should be at least 400. If they fall short, the fit warns you.

# %%
print(model.convergence_note())

# %% [markdown]
# ## Ask your own questions of the draws
#
# The draws have the shape (chains, draws, predictors), and a saved fit keeps them.

# %%
model.save("pathways.nc")
draws = load_fit("pathways.nc").draws_
stronger = draws[..., names.index("B1")] > draws[..., names.index("A1")]
print(f"The probability that B1 has a larger effect than A1 is {stronger.mean():.2f}")
