"""Run traits in this process or side by side in others, which may die."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Protocol

from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from hsgmrf_genomics.limits import MOST_GIGABYTES, gigabytes
from hsgmrf_genomics.model.priors import PRIORS
from hsgmrf_genomics.qtl.many_traits.work import Outcome, Trait, Work
from hsgmrf_genomics.qtl.study import Study

# Starting a process costs about as much as this many small traits.
TRAITS_PER_PROCESS = 3
# Enough that no worker idles, and few enough that results cannot pile up in memory.
_QUEUED_PER_WORKER = 2
_POLL_SECONDS = 1
CLUSTER_LOST = "The cluster is closed, out of reach, or cancelled the work. Run again to resume."
_KILLER = "Its worker died, and did so again with no other trait running. It may lack memory."

_work_of_process: Work


class Pool(Protocol):
    """Workers that each hold the `Work`. A trait's future raises `death` if its worker dies."""

    death: type[Exception]

    def n_workers(self) -> int: ...

    def submit(self, trait: Trait) -> Future[Outcome]: ...

    def close(self) -> None: ...


def side_by_side(pool: Pool, traits: Iterable[Trait]) -> Iterator[Outcome]:
    """Outcomes as they finish. A trait that died with a worker runs again at the end, alone."""
    suspects: list[Trait] = []
    killers: list[Trait] = []
    yield from _survivors(pool, iter(traits), suspects)
    for trait in suspects:
        yield from _survivors(pool, iter([trait]), killers)
        if killers:
            yield Outcome(killers.pop().name, error=_KILLER)


def _survivors(pool: Pool, traits: Iterator[Trait], dead: list[Trait]) -> Iterator[Outcome]:
    running: dict[Future[Outcome], Trait] = {}
    while True:
        room = _QUEUED_PER_WORKER * max(pool.n_workers(), 1) - len(running)
        running |= {pool.submit(trait): trait for trait in islice(traits, max(room, 0))}
        if not running:
            return
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            trait = running.pop(future)
            if future.cancelled():
                raise ConnectionError(CLUSTER_LOST)
            if isinstance(future.exception(), pool.death):
                dead.append(trait)
            else:
                yield future.result()


def count_processes(study: Study, n_traits: int) -> int:
    """As many as pay for their start and, together, stay within the memory limit of one fit."""
    (n, p), options = study.design.dosage.shape, study.options
    width = PRIORS[options.prior].draw_width(study.design.graph())
    each = gigabytes(n, p, width, n_draws=options.n_draws, kinship=study.kinship is not None)
    most = (effective_n_jobs(options.jobs), n_traits // TRAITS_PER_PROCESS, MOST_GIGABYTES / each)
    return max(int(min(most)), 1)


class Processes:
    """Joblib's processes, which need no `if __name__ == "__main__"` in the user's script."""

    death: type[Exception] = BrokenProcessPool

    def __init__(self, work: Work, count: int) -> None:
        self._work, self._count = work, count
        self._start()

    def n_workers(self) -> int:
        return self._count

    def submit(self, trait: Trait) -> Future[Outcome]:
        try:
            return self._executor.submit(_run, trait)
        except BrokenProcessPool:
            self.close()
            self._start()
            return self._executor.submit(_run, trait)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._scratch.cleanup()

    def _start(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="hsgmrf-")
        threads = effective_n_jobs(self._work.study.options.jobs) // self._count
        arguments = (self._work.for_worker(threads, self._scratch.name), os.getpid())
        self._executor = ProcessPoolExecutor(self._count, initializer=_adopt, initargs=arguments)


def _adopt(work: Work, parent: int) -> None:
    global _work_of_process
    _work_of_process = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _run(trait: Trait) -> Outcome:
    return _work_of_process(trait)
