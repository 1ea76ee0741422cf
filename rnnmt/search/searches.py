"""The searches by name. A new one is a function like `beam_search`, and an entry here."""

from collections.abc import Callable
from typing import NamedTuple

from rnnmt.config.translating import SearchOptions
from rnnmt.errors import UsageError
from rnnmt.search.backend import Backend
from rnnmt.search.beam import beam_search
from rnnmt.search.exact import exact_search
from rnnmt.search.minimum_risk import minimum_risk
from rnnmt.search.sampling import sample
from rnnmt.search.task import Outcome, Task


class Search(NamedTuple):
    run: Callable[[Backend, Task, SearchOptions], list[Outcome]]
    width: Callable[[SearchOptions], int] | None  # hypotheses for each sentence; None: it takes one sentence
    approximate: bool  # whether `--precision auto` may give it less than float32


SEARCHES = {
    "beam": Search(beam_search, lambda options: options.beam, approximate=True),
    "exact": Search(exact_search, None, approximate=False),
    "sample": Search(sample, lambda options: options.nbest or 1, approximate=False),
    "mbr": Search(minimum_risk, lambda options: options.samples, approximate=True),
}


def search_named(name: str) -> Search:
    if name not in SEARCHES:
        raise UsageError(f"--search must be one of {', '.join(SEARCHES)}, not {name!r}")
    return SEARCHES[name]
