from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rnnmt.cli.flags import Models, Weights, parse_weights, switch, with_options
from rnnmt.cli.output import emit, to_json
from rnnmt.config import Hardware, Ranking
from rnnmt.errors import UsageError
from rnnmt.text import nbest
from rnnmt.text.lines import check_one_stdin, chunks, display_name, read_columns, read_lines

if TYPE_CHECKING:
    from rnnmt.results import ForcedScore
    from rnnmt.translator import Translator


@with_options(Ranking, Hardware)
def rescore(
    source: Annotated[str, typer.Argument(metavar="SRC", help="Source text.")],
    target: Annotated[str, typer.Argument(metavar="TGT", help="Translations, or an n-best list.")],
    model: Models = None,
    weights: Weights = None,
    from_nbest: Annotated[
        bool, switch("--from-nbest", "TGT is an n-best list: add a feature and rank by it.")
    ] = False,
    format: Annotated[
        Literal["text", "jsonl"], typer.Option(help="jsonl has each token's log-probability.")
    ] = "text",
    **given: Any,
) -> None:
    """Give the log-probability of translations, or re-rank an n-best list."""
    ranking = Ranking.among(given)
    if "length_penalty" in given and not from_nbest:
        raise UsageError("--length-penalty ranks a list: it needs --from-nbest")
    check_one_stdin(source, target)
    if from_nbest:
        lists = list(
            nbest.with_sources(
                read_lines(target), display_name(target), read_lines(source), display_name(source)
            )
        )
    else:
        pairs = list(zip(*read_columns(source, target), strict=True))

    from rnnmt.translator import Translator

    translator = Translator.load(model or [], weights=parse_weights(weights), **vars(Hardware.among(given)))
    if from_nbest:
        emit(_reranked(translator, lists, ranking, format))
        return
    for number, chunk in enumerate(chunks(pairs, 2000)):
        scores = enumerate(
            translator.rescore(*zip(*chunk, strict=True), first_line=2000 * number), 2000 * number
        )
        emit(
            to_json(_as_object(line, one)) if format == "jsonl" else f"{one.logprob:.6f}"
            for line, one in scores
        )


def _as_object(number: int, forced: "ForcedScore") -> dict[str, Any]:
    return {
        "id": number,
        "logprob": forced.logprob,
        "tokens": forced.tokens,
        "token_logprobs": forced.token_logprobs,
    }


def _reranked(
    translator: "Translator", lists: list[tuple[str, list[nbest.Entry]]], ranking: Ranking, format: str
) -> Iterator[str]:
    from rnnmt.translator import forced_scores

    feature = nbest.next_free_feature(entry for _, entries in lists for entry in entries)
    for chunk in chunks(lists, 100):
        rows = [(source, entry.text, entry.line) for source, entries in chunk for entry in entries]
        scores = iter(forced_scores(translator, *zip(*rows, strict=True)))
        for _, entries in chunk:
            scored = [
                (
                    entry.with_features(
                        one.model_logprobs, feature, ranking.rank(one.logprob, len(one.tokens))
                    ),
                    one,
                )
                for entry, one in zip(entries, scores, strict=False)
            ]
            for entry, one in sorted(scored, key=lambda pair: -pair[0].score):
                details = {"text": entry.text, "features": entry.features, "score": entry.score}
                yield to_json(_as_object(entry.sentence, one) | details) if format == "jsonl" else str(entry)
