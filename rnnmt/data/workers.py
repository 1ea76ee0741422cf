"""Work on a stream in several processes, in order and in bounded memory."""

import itertools
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import AsyncResult
from typing import TypeVar

from rnnmt.machine import core_share

T = TypeVar("T")
R = TypeVar("R")


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def parallel_map(function: Callable[[T], R], items: Iterable[T], workers: int | None = None) -> Iterator[R]:
    """`map` on every core. A single item is not worth the processes."""
    items = iter(items)
    first = list(itertools.islice(items, 2))
    items = itertools.chain(first, items)
    workers = workers or core_share()
    if len(first) < 2 or workers == 1:
        yield from map(function, items)
        return
    # Forked, since a spawned worker would run the caller's script again.
    with multiprocessing.get_context("fork").Pool(workers, _leave_signals_to_parent) as pool:
        pending: deque[AsyncResult[R]] = deque()
        for item in items:
            pending.append(pool.apply_async(function, (item,)))
            if len(pending) > 2 * workers:
                yield pending.popleft().get()
        for result in pending:
            yield result.get()
