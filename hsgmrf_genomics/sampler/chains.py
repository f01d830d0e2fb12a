"""Several chains on one problem, run in threads."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.factor import LOST_PRECISION
from hsgmrf_genomics.sampler.problem import Problem
from hsgmrf_genomics.sampler.state import new_tally
from hsgmrf_genomics.sampler.sweep import run_sweeps
from hsgmrf_genomics.sampler.tuning import Tuner, first_state

WARM_UP_STAGES = (10, 10, 20, 20, 30, 50, 60)
POLL_SECONDS = 0.1


class Chains:
    """Each chain has its own random stream, so the draws do not depend on the number of jobs.

    `report` is called now and then with the mean number of sweeps that a chain has done.
    """

    def __init__(
        self,
        problem: Problem,
        seed: np.random.SeedSequence,
        n_chains: int,
        n_jobs: int = 1,
        report: Callable[[int], None] = lambda sweeps: None,
    ) -> None:
        self.n_jobs, self.report = n_jobs, report
        self.problems = [problem.for_one_chain() for _ in range(n_chains)]
        self.rngs = [np.random.default_rng(child) for child in seed.spawn(n_chains)]
        self.states = [first_state(problem, rng) for rng in self.rngs]
        self._tuner = Tuner(problem, self.states)
        self.tuning = self._tuner.tuning()
        self.n_terms = len(self.states[0].global_scale)
        self.n_coefficients = len(problem.forest.order) // self.n_terms
        self._progress = np.zeros((n_chains, 8), np.int64)  # a cache line each

    @property
    def sweeps(self) -> int:
        """Sweeps done by each chain, warm-up included."""
        return int(self._progress[0, 0])

    def warm_up(self) -> None:
        """Tune the sampler, discarding the draws."""
        for sweeps in WARM_UP_STAGES:
            self.advance(1, thin=sweeps)
            self._tuner.learn(self._tallies, sweeps)
            self.tuning = self._tuner.tuning()

    def advance(self, n_draws: int, thin: int = 1) -> Floats:
        """(chains, n_draws, columns). The columns are the coefficients, those of a binary trait's
        basis, the global scales and the noise sd.
        """
        width = self.n_coefficients + len(self.problems[0].liability.basis) + self.n_terms + 1
        draws = np.empty((len(self.states), n_draws, width))
        self._tallies = [new_tally(state) for state in self.states]
        chains = zip(
            self.problems, self.states, self._tallies, self.rngs, draws, self._progress, strict=True
        )
        # Even one job runs in a thread, which leaves this one free to hear Ctrl-C.
        with ThreadPoolExecutor(self.n_jobs) as pool:
            try:
                running = {
                    pool.submit(
                        run_sweeps, problem, state, self.tuning, tally, rng, thin, out, counter
                    )
                    for problem, state, tally, rng, out, counter in chains
                }
                while running:
                    done, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    self.report(int(self._progress[:, 0].mean()))
            except BaseException:
                self._progress[:, 1] = 1
                raise
        if not np.isfinite(draws[..., -1]).all():
            raise FloatingPointError(LOST_PRECISION)
        return draws
