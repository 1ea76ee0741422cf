"""Minimum Bayes risk under chrF (Eikema and Aziz 2020): the sample that agrees most with the others."""

import dataclasses
from collections import Counter

import fastchrf
import numpy as np

from rnnmt.config.translating import SearchOptions
from rnnmt.search.backend import Backend
from rnnmt.search.sampling import sample
from rnnmt.search.task import Outcome, Task, ranked

_TEMPERATURE, _TOP_K = 0.8, 20  # a small model's tail is mostly noise
_BETA = 1.0  # of chrF. The usual 2 weighs recall more, and so chooses text that is a fifth too long
_FINALISTS = 4


def minimum_risk(backend: Backend, task: Task, options: SearchOptions) -> list[Outcome]:
    """Each distinct text's score is its expected chrF, from 0 to 100."""
    drawing = dataclasses.replace(
        options,
        search="sample",
        nbest=options.samples,
        candidates=None,
        temperature=options.temperature or _TEMPERATURE,
        top_k=options.top_k or _TOP_K,
    )
    outcomes = []
    for outcome in sample(backend, task, drawing):
        texts = [task.spell(one.tokens) for one in outcome.found]
        counts = Counter(texts)
        likeliest = dict(reversed(list(zip(texts, outcome.found, strict=True))))
        rivals = list(counts) if options.nbest else _finalists(list(counts), texts)
        scores = fastchrf.pairwise_chrf([rivals], [list(counts)], beta=_BETA)[0] if texts else []
        expected = np.dot(scores, list(counts.values())) / max(1, len(texts))
        found = [likeliest[text]._replace(score=float(expected[index])) for index, text in enumerate(rivals)]
        outcomes.append(outcome._replace(found=ranked(found)))
    return outcomes


def _finalists(distinct: list[str], samples: list[str]) -> list[str]:
    """chrF against pooled n-grams is near its mean, and far cheaper (Vamvas and Sennrich 2024)."""
    if len(distinct) <= _FINALISTS:
        return distinct
    pooled = np.array(fastchrf.aggregate_chrf([distinct], [samples], beta=_BETA)[0])
    return [distinct[index] for index in np.argsort(-pooled, kind="stable")[:_FINALISTS]]
