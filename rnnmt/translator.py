"""Raw text to raw text: what the commands and Python users both call."""

import logging
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from rnnmt.alignment.aligner import Aligner, Reading, flipped
from rnnmt.alignment.symmetrize import symmetrize as join_links
from rnnmt.config import MAX_TOKENS, AlignMethod, Device, Hardware, Precision, SearchOptions, Symmetrization
from rnnmt.errors import RnnmtError, UsageError
from rnnmt.model.folder import StoredModel
from rnnmt.options import PathLike, two_and_keywords
from rnnmt.results import Alignment, ForcedScore, Hypothesis, Translation
from rnnmt.search.engine import Engine, Outcome
from rnnmt.search.space import Found
from rnnmt.text.lines import check_parallel
from rnnmt.text.splitting import split_line
from rnnmt.text.vocabulary import END

_WELL_BEYOND = 1.5  # times the longest source that was trained on

logger = logging.getLogger("rnnmt")


class Translator:
    """A trained model, or an ensemble. Make one with `load`.

    In every method, `first_line` is the number, from 0, of the first line within a longer text. It seeds
    sampling and numbers the lines in messages, so that a text gives the same result in parts as whole.
    """

    def __init__(self, models: Sequence[StoredModel], engine: Engine) -> None:
        self._models = models
        self._engine = engine
        self._codec = models[0].codec
        self._aligner: tuple[int, Aligner] | None = None

    @classmethod
    def load(
        cls,
        *folders: PathLike | Sequence[PathLike],
        weights: Sequence[float] | None = None,
        threads: int | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
    ) -> "Translator":
        """Load one folder, or several as an ensemble. With none: `$RNNMT_MODEL`, or else `./model`."""
        hardware = Hardware(threads=threads, device=device, precision=precision)
        paths = [
            path for each in folders for path in ([each] if isinstance(each, str | os.PathLike) else each)
        ]
        paths = paths or [StoredModel.default_folder()]
        weights = [1.0] * len(paths) if weights is None else weights
        if len(weights) != len(paths):
            raise UsageError(f"--weights has {len(weights)} numbers for {len(paths)} models")
        if not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
            raise UsageError("--weights must be finite, not negative, and not all zero")
        models = [StoredModel(Path(path)) for path in paths]
        for other in models[1:]:
            if differing := models[0].codec.difference(other.codec):
                raise RnnmtError(
                    f"{models[0].folder} and {other.folder} cannot form an ensemble: they have different"
                    f" {differing}; train both on one prepared corpus, or prepare with --like"
                )
        return cls(models, Engine(models, [weight / sum(weights) for weight in weights], hardware))

    @two_and_keywords(SearchOptions)
    def translate(self, lines: Iterable[str], **given: Any) -> list[str]:
        """The best text for each line. Keywords are the search options of `rnnmt translate`."""
        options = SearchOptions.of(given)
        for name in ("nbest", "alignment", "trace"):
            if getattr(options, name):
                raise UsageError(f"translate returns plain text: for {name}, call search")
        lines = _listed(lines)
        return [
            " ".join(self._codec.decode(part.found[0].tokens) for part in parts)
            for parts in self._run(lines, options, False)
        ]

    @two_and_keywords(SearchOptions)
    def search(self, lines: Iterable[str], **given: Any) -> list[Translation]:
        """As `translate`, with scores and tokens, and if asked, n-best lists, links and a trace."""
        return self._translations(_listed(lines), SearchOptions.of(given), scored=True)

    def _run(self, lines: list[str], options: SearchOptions, scored: bool) -> list[list[Outcome]]:
        """For each line the outcomes of its parts: none for a blank line, several only if not `scored`."""
        longest = min(MAX_TOKENS, *(model.longest_source for model in self._models))
        may_split = options.split and not scored and not options.alignment
        sources, keys = [], []
        for number, (line, ids) in enumerate(
            zip(lines, self._codec.encode(lines, "source"), strict=True), options.first_line
        ):
            parts = [ids] if ids else []
            if may_split and len(ids) > min(MAX_TOKENS, _WELL_BEYOND * longest + 5):
                parts = split_line(line, self._codec, longest)
                logger.warning(
                    "line %d has %d tokens, and the model was trained on up to %d: cutting it into %d parts",
                    number + 1, len(ids), longest, len(parts),
                )  # fmt: skip
            _check_lengths(parts, number)
            sources += parts
            keys += [(number, part) for part in range(len(parts))]
        outcomes: list[list[Outcome]] = [[] for _ in lines]
        approximate = not scored and options.search == "beam"
        for (number, _), outcome in zip(
            keys, self._engine.search(sources, keys, options, approximate), strict=True
        ):
            outcomes[number - options.first_line].append(outcome)
        return outcomes

    def _translations(self, lines: list[str], options: SearchOptions, scored: bool) -> list[Translation]:
        if options.alignment:
            self._attending()
        outcomes = self._run(lines, options, scored)
        lists = [self._distinct(parts, options) for parts in outcomes]
        sources = [line for line, own in zip(lines, lists, strict=True) for _ in own]
        flat = [entry for own in lists for entry in own]
        each_model = [[found.logprob] * len(self._models) for _, found in flat]
        if len(self._models) > 1 and scored:
            forced = self._engine.force(
                self._codec.encode(sources, "source"), [found.tokens for _, found in flat]
            )
            each_model = [
                each.sum(1).tolist() if text else zeros
                for each, (text, _), zeros in zip(forced, flat, each_model, strict=True)
            ]
        links: list[Any] = [None] * len(flat)
        if options.alignment:
            aligner = self._attending()[1]
            links = [
                sorted(aligner.links(reading, "best"))
                for reading in self._read(sources, [text for text, _ in flat], None)
            ]
        hypotheses = (
            Hypothesis(
                text=text,
                logprob=found.logprob,
                score=found.score,
                tokens=self._codec.tokens(found.tokens),
                model_logprobs=each,
                links=own,
            )
            for (text, found), each, own in zip(flat, each_model, links, strict=True)
        )
        return [
            Translation(
                source=line,
                hypotheses=[next(hypotheses) for _ in own],
                proven=all(part.proven for part in parts) if options.search == "exact" else None,
                trace="\n".join(part.trace.told(part.found[0]) for part in parts if part.trace)
                if options.trace
                else None,
            )
            for line, own, parts in zip(lines, lists, outcomes, strict=True)
        ]

    def _distinct(self, parts: list[Outcome], options: SearchOptions) -> list[tuple[str, Found]]:
        if len(parts) != 1:
            bests = [part.found[0] for part in parts]
            tokens, logprob = (
                sum((best.tokens for best in bests), ()),
                sum((best.logprob for best in bests), 0.0),
            )
            text = " ".join(self._codec.decode(best.tokens) for best in bests)
            return [(text, Found(tokens, logprob, options.rank(logprob, len(tokens))))]
        texts: dict[str, Found] = {}
        for found in parts[0].found:
            if len(texts) < (options.nbest or 1):
                texts.setdefault(self._codec.decode(found.tokens), found)
        return list(texts.items())

    def rescore(
        self, sources: Sequence[str], targets: Sequence[str], *, first_line: int = 0
    ) -> list[ForcedScore]:
        """The log-probability of each target, given its source."""
        check_parallel(sources=sources, targets=targets)
        return self._forced(sources, targets, range(first_line, first_line + len(sources)))

    def _forced(
        self, sources: Sequence[str], targets: Sequence[str], numbers: Sequence[int]
    ) -> list[ForcedScore]:
        source_ids, target_ids = self._codec.encode(sources, "source"), self._codec.encode(targets, "target")
        for number, *pair in zip(numbers, source_ids, target_ids, strict=True):
            _check_lengths(pair, number)
        scores = []
        for ids, logprobs in zip(target_ids, self._engine.force(source_ids, target_ids), strict=True):
            mean = self._engine.weights @ logprobs.astype(float)
            scores.append(
                ForcedScore(
                    logprob=float(mean.sum()),
                    tokens=self._codec.tokens(ids),
                    token_logprobs=mean.tolist(),
                    model_logprobs=logprobs.sum(1).tolist(),
                )
            )
        return scores

    def align(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        *,
        method: AlignMethod = "best",
        reverse: "Translator | None" = None,
        symmetrize: Symmetrization = "best",
        first_line: int = 0,
    ) -> list[Alignment]:
        """Links and attention for each pair. `reverse` translates in the other direction."""
        check_parallel(sources=sources, targets=targets)
        for name, value, kind in (
            ("method", method, AlignMethod),
            ("symmetrize", symmetrize, Symmetrization),
        ):
            if value not in get_args(kind):
                raise UsageError(f"--{name} must be one of {', '.join(get_args(kind))}, not {value!r}")
        if symmetrize != "best" and not reverse:
            raise UsageError("--symmetrize joins two directions: add --reverse-model")
        aligner = self._attending()[1]
        readings = self._read(sources, targets, first_line)
        if not reverse:
            links = [aligner.links(reading, method) for reading in readings]
        else:
            links = []
            for reading, back in zip(readings, reverse._read(targets, sources, first_line), strict=True):
                if method == symmetrize == "best":
                    links.append(aligner.links(reading, method, back))
                else:
                    both = (
                        aligner.links(reading, method),
                        flipped(reverse._attending()[1].links(back, method)),
                    )
                    links.append(join_links(*both, "grow-diag" if symmetrize == "best" else symmetrize))
        return [
            Alignment(
                source_words=reading.source.words,
                target_words=reading.target.words,
                links=sorted(own),
                source_tokens=self._codec.tokens([*reading.source.ids, END]),
                target_tokens=self._codec.tokens([*reading.target.ids, END]),
                attention=reading.attention.tolist(),
                word_attention=reading.by_word().tolist(),
                view=aligner.view,
            )
            for reading, own in zip(readings, links, strict=True)
        ]

    def _attending(self) -> tuple[int, Aligner]:
        """The first model that has attention, and its aligner."""
        if not self._aligner:
            index = next(
                (index for index, model in enumerate(self._models) if model.config.attention != "none"), 0
            )
            self._aligner = index, Aligner(self._models[index])
        return self._aligner

    def _read(self, sources: Sequence[str], targets: Sequence[str], first_line: int | None) -> list[Reading]:
        """Lengths are checked unless `first_line` is None."""
        index, aligner = self._attending()
        source_words = [self._codec.encode_words(line, "source") for line in sources]
        target_words = [self._codec.encode_words(line, "target") for line in targets]
        ids = [[words.ids for words in side] for side in (source_words, target_words)]
        if first_line is not None:
            for number, pair in enumerate(zip(*ids, strict=True), first_line):
                _check_lengths(pair, number)
        return list(map(aligner.read, source_words, target_words, self._engine.attend(index, *ids)))


def translations_for_text(
    translator: Translator, lines: list[str], options: SearchOptions
) -> list[Translation]:
    """For output that has a trace or links but no scores: the same texts as `translate` gives."""
    return translator._translations(lines, options, scored=False)


def forced_scores(
    translator: Translator, sources: Sequence[str], targets: Sequence[str], numbers: Sequence[int]
) -> list[ForcedScore]:
    """`rescore` for pairs whose line `numbers`, from 0, are not consecutive."""
    return translator._forced(sources, targets, numbers)


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise UsageError("lines must be a list of lines, not one string")
    return list(lines)


def _check_lengths(sentences: Iterable[Sequence[int]], number: int) -> None:
    for ids in sentences:
        if len(ids) > MAX_TOKENS:
            raise RnnmtError(
                f"line {number + 1} has {len(ids)} tokens, and at most {MAX_TOKENS} can be taken whole:"
                " put one sentence on each line"
            )
