"""What the chains of every sampler share: random streams, threads, warm-up and progress."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats, Ints
from hsgmrf_genomics.sampler.regression import LOST_PRECISION, Regression

WARM_UP_STAGES = (10, 10, 20, 20, 30, 50, 60)
POLL_SECONDS = 0.1


Report = Callable[[int], None]
# Fills each row of the draws after `thin` sweeps: task(rng, thin, draws, progress). It counts
# sweeps in progress[0], and returns early once another thread sets progress[1].
Task = Callable[[np.random.Generator, int, Floats, Ints], None]


class ThreadedChains(ABC):
    """Each chain has its own random stream, so the draws do not depend on the number of jobs.

    `report` is called now and then with the mean number of sweeps that a chain has done.
    """

    kernel: Any  # the compiled function that the first sweep waits for
    n_terms: int  # global scales in a draw
    width: int  # of a draw

    def __init__(
        self, seed: np.random.SeedSequence, n_chains: int, n_jobs: int, report: Report
    ) -> None:
        self.n_jobs, self.report = n_jobs, report
        self.rngs = [np.random.default_rng(child) for child in seed.spawn(n_chains)]
        self._progress = np.zeros((n_chains, 8), np.int64)  # a cache line each

    @abstractmethod
    def _tasks(self) -> list[Task]:
        """One for each chain."""

    @abstractmethod
    def _learn(self, sweeps: int) -> None:
        """Tune the sampler on the last stage of warm-up, which had that many sweeps."""

    def _stages(self) -> Iterable[int]:
        """The sweeps in each stage of warm-up."""
        return WARM_UP_STAGES

    @property
    def sweeps(self) -> int:
        """Sweeps done by each chain, warm-up included."""
        return int(self._progress[0, 0])

    def split(self, draws: Floats, p: int) -> tuple[Any, Floats]:
        """The pooled draws of the p coefficients, which may be sparse, and of all else."""
        rows = draws.reshape(-1, self.width)
        return rows[:, :p], rows[:, p:].copy()

    def warm_up(self) -> None:
        """Tune the sampler, discarding the draws."""
        for sweeps in self._stages():
            self.advance(1, thin=sweeps)
            self._learn(sweeps)

    def advance(self, n_draws: int, thin: int = 1) -> Floats:
        """(chains, n_draws, columns). The columns are the coefficients, those of a binary trait's
        basis, the global scales and the noise sd.
        """
        draws = np.empty((len(self.rngs), n_draws, self.width))
        chains = zip(self._tasks(), self.rngs, draws, self._progress, strict=True)
        # Even one job runs in a thread, which leaves this one free to hear Ctrl-C.
        with ThreadPoolExecutor(self.n_jobs) as pool:
            try:
                running = {
                    pool.submit(task, rng, thin, out, counter) for task, rng, out, counter in chains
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


class RegressionChains(ThreadedChains):
    """For a prior that has a `kernel`, `n_terms` and a `first_state`, which can `learn`."""

    def __init__(
        self,
        data: Regression,
        prior: Any,
        seed: np.random.SeedSequence,
        n_chains: int,
        n_jobs: int = 1,
        report: Report = lambda sweeps: None,
    ) -> None:
        super().__init__(seed, n_chains, n_jobs, report)
        self.prior, self.n_terms = prior, prior.n_terms
        self.kernel = prior.kernel
        self.width = len(data.columns) + len(data.liability.basis) + self.n_terms + 1
        self.chains = [(data.for_one_chain(), prior.first_state(rng)) for rng in self.rngs]

    def _learn(self, sweeps: int) -> None:
        for _, state in self.chains:
            state.learn(sweeps)

    def _tasks(self) -> list[Task]:
        return [partial(self.kernel, data, self.prior, state) for data, state in self.chains]
