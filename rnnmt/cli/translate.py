import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer

from rnnmt.cli.flags import Models, Weights, parse_weights, with_options
from rnnmt.cli.output import emit, note, to_json
from rnnmt.config import Hardware, SearchOptions
from rnnmt.errors import UsageError
from rnnmt.results import Translation
from rnnmt.text import nbest

Format = Literal["text", "moses", "jsonl"]


@with_options(SearchOptions, Hardware)
def translate(
    file: Annotated[
        str, typer.Argument(metavar="[FILE]", help="Source text. Default: stdin.", show_default=False)
    ] = "-",
    model: Models = None,
    weights: Weights = None,
    format: Annotated[
        Format | None, typer.Option(help="Default: text, or moses with --nbest.", rich_help_panel="Output")
    ] = None,
    **given: Any,
) -> None:
    """Translate raw text, line by line."""
    options = SearchOptions.among(given)
    if format == "text" and (options.nbest or 1) > 1:
        raise UsageError("--format text has one translation a line: use moses or jsonl with --nbest")
    format = format or ("moses" if options.nbest else "text")

    from rnnmt.text.arrivals import arrivals
    from rnnmt.text.lines import read_lines
    from rnnmt.translator import Translator, translations_for_text

    translator = Translator.load(model or [], weights=parse_weights(weights), **vars(Hardware.among(given)))
    quick = options.search != "exact" and options.beam * (options.nbest or 1) <= 50 and not options.trace
    for lines in arrivals(read_lines(file), 5000 if quick else 100):
        if format != "text":
            emit(_formatted(translator.search(lines, **vars(options)), options.first_line, format))
        elif options.alignment or options.trace:
            emit(_formatted(translations_for_text(translator, lines, options), options.first_line, format))
        else:
            emit(translator.translate(lines, **vars(dataclasses.replace(options, nbest=None))))
        options = dataclasses.replace(options, first_line=options.first_line + len(lines))


def _formatted(translations: list[Translation], first: int, format: Format) -> Iterator[str]:
    from rnnmt.alignment.links import format_links

    for number, translation in enumerate(translations, first):
        if translation.trace:
            for line in (f"sentence {number}: {translation.source}", *translation.trace.split("\n")):
                note(line)
        if format == "jsonl":
            yield to_json(_as_object(number, translation))
            continue
        for one in translation.hypotheses:
            links = None if one.links is None else format_links(one.links)
            if format == "moses":
                yield str(
                    nbest.Entry(number, one.text, "", 0, links).with_features(
                        one.model_logprobs, 0, one.score
                    )
                )
            else:
                yield one.text if links is None or not one.text else f"{nbest.escape(one.text)} ||| {links}"


def _as_object(number: int, translation: Translation) -> dict[str, Any]:
    from rnnmt.text.cleaning import clean

    hypotheses = [
        {"text": one.text, "logprob": one.logprob, "score": one.score, "tokens": one.tokens}
        | ({"model_logprobs": one.model_logprobs} if len(one.model_logprobs) > 1 else {})
        | ({} if one.links is None else {"links": one.links})
        for one in translation.hypotheses
    ]
    proven = {} if translation.proven is None else {"proven": translation.proven}
    return {"id": number, "source": clean(translation.source), "hypotheses": hypotheses, **proven}
