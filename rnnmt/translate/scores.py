"""The pipeline's lines as `Translation`s: with tokens and exact scores."""

from collections.abc import Sequence

import numpy as np

from rnnmt.alignment.links import Link
from rnnmt.config import SearchOptions
from rnnmt.results import Hypothesis, Translation
from rnnmt.translate.drafts import Draft
from rnnmt.translate.engine import Engine
from rnnmt.translate.pipeline import Line


def _logprobs(drafts: Sequence[Draft], engine: Engine, options: SearchOptions) -> list[np.ndarray]:
    """Each model's log-probability of each draft. The search's own will do if it is that, and exact."""
    rough = len(engine.models) > 1 or (engine.approximates(options) and engine.hardware.precision == "auto")
    again = [
        index
        for index, draft in enumerate(drafts)
        if rough or ("forced" in draft.flags and not options.nbest)
    ]
    logprobs = [np.array([draft.found.logprob]) for draft in drafts]
    if again:
        forced = engine.force(
            [drafts[i].sentence.ids for i in again], [drafts[i].found.tokens for i in again]
        )
        for index, each in zip(again, forced, strict=True):
            logprobs[index] = each.sum(1).astype(float)
    return logprobs


def translations(
    lines: Sequence[Line],
    engine: Engine,
    options: SearchOptions,
    links: Sequence[list[Link]] | None,
    exact: bool,
) -> list[Translation]:
    """`links` has an entry for each version of each line. Without `exact`, scores are the search's own."""
    drafts = [draft for line in lines for version in line.versions for draft in version.drafts]
    each_draft = iter(
        _logprobs(drafts, engine, options)
        if exact
        else (np.full(len(engine.models), one.found.logprob) for one in drafts)
    )
    each_links = iter(links or ())
    results = []
    for line in lines:
        hypotheses = []
        for version in line.versions:
            by_model = sum((next(each_draft) for _ in version.drafts), np.zeros(len(engine.models)))
            logprob = float(by_model @ engine.weights)
            tokens = [
                token
                for draft in version.drafts
                for token in engine.codec.tokens(
                    draft.found.tokens, [span.text for span in draft.sentence.spans]
                )
            ]
            hypotheses.append(
                Hypothesis(
                    text=version.text,
                    logprob=logprob,
                    score=options.rank(logprob, len(tokens)),
                    tokens=tokens,
                    model_logprobs=by_model.tolist(),
                    links=next(each_links, None),
                )
            )
        traces = (outcome.trace.told(outcome.found[0]) for outcome in line.outcomes if outcome.trace)
        results.append(
            Translation(
                source=line.given,
                hypotheses=hypotheses,
                proven=all(outcome.proven for outcome in line.outcomes)
                if options.search == "exact"
                else None,
                trace="\n".join(traces) if options.trace else None,
                origin=line.origin,
                confidence=line.confidence,
                flags=list(line.flags),
                match=line.match,
            )
        )
    return results
