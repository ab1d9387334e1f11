"""Where a sweep's parts run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import jax
import numpy as np

from diffsea.base.errors import InputError, SimulationError, import_extra
from diffsea.studies.batches import Batches

Part = tuple[int, np.ndarray]


def _run(batches: Batches, values: np.ndarray) -> np.ndarray:
    return batches.run(values)


def _as_finished(
    executor: Executor, batches: Any, parts: Iterable[Part], ahead: Callable[[], int]
) -> Iterator[Part]:
    """Only a few parts wait at a time, so memory does not grow with the sweep."""
    parts, running = iter(parts), dict[Future, int]()
    try:
        while True:
            for first, values in islice(parts, max(ahead() - len(running), 0)):
                running[executor.submit(_run, batches, values)] = first
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


def local_threads() -> int:
    """One a core, or two that feed a GPU."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (usable or 1) if jax.default_backend() == "cpu" else 2


def on_this_machine(batches: Batches, parts: Iterable[Part]) -> Iterator[Part]:
    """Each part's first case and rows."""
    threads = local_threads()
    with ThreadPoolExecutor(threads) as executor:
        yield from _as_finished(executor, batches, parts, lambda: 2 * threads)


def on_cluster(client: Any, batches: Batches, parts: Iterable[Part]) -> Iterator[Part]:
    """The same from a `distributed.Client`. What a lost worker held is run again."""
    distributed = import_extra("distributed", "cluster")
    pickler = import_extra("cloudpickle", "cluster")
    # A task, unlike scattered data, can be rebuilt when the worker that holds it dies.
    shared = client.submit(pickler.loads, pickler.dumps(batches), pure=False)
    try:
        executor = client.get_executor(pure=False)
        yield from _as_finished(
            executor, shared, parts, lambda: 4 * sum(client.nthreads().values()) + 4
        )
    except (distributed.KilledWorker, ImportError, distributed.CancelledError) as error:
        raise SimulationError(
            f"the cluster failed: {error}. Each worker needs the same diffsea, and 2 GB of memory."
        ) from None


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`, once it has a worker."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise InputError(f"the scheduler has no worker. Run `dask worker {address}`.") from None
    return client
