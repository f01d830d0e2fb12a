"""Several chains of the lasso or the Ising sampler on one regression."""

from functools import partial

import numpy as np

from hsgmrf_genomics.sampler.rivals.ising import Ising, run_ising
from hsgmrf_genomics.sampler.rivals.lasso import Lasso, run_lasso
from hsgmrf_genomics.sampler.rivals.regression import Regression
from hsgmrf_genomics.sampler.threaded import Report, Task, ThreadedChains


class RivalChains(ThreadedChains):
    def __init__(
        self,
        data: Regression,
        prior: Lasso | Ising,
        seed: np.random.SeedSequence,
        n_chains: int,
        n_jobs: int = 1,
        report: Report = lambda sweeps: None,
    ) -> None:
        super().__init__(seed, n_chains, n_jobs, report)
        self.prior, self.n_terms = prior, prior.n_terms
        self.kernel = run_lasso if isinstance(prior, Lasso) else run_ising
        self.width = len(data.columns) + len(data.liability.basis) + self.n_terms + 1
        self.chains = [(data.for_one_chain(), prior.first_state(rng)) for rng in self.rngs]

    def _learn(self, sweeps: int) -> None:
        for _, state in self.chains:
            state.learn(sweeps)

    def _tasks(self) -> list[Task]:
        return [partial(self.kernel, data, self.prior, state) for data, state in self.chains]
