"""Raw parallel text to a data folder, in three streaming passes: clean, filter, encode."""

import dataclasses
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rnnmt.config import TextSettings
from rnnmt.config.preparing import PreprocessOptions
from rnnmt.data import corpus
from rnnmt.data.corpus import DATA_FOLDER
from rnnmt.data.filtering import REASONS, PairFilter
from rnnmt.data.inputs import Inputs, Ledger
from rnnmt.data.workers import parallel_map
from rnnmt.errors import RnnmtError, UsageError
from rnnmt.folder import StoredModel
from rnnmt.formats.tables import check_columns
from rnnmt.formats.units import Languages
from rnnmt.options import PathLike, flag, listed, two_and_keywords
from rnnmt.storage import file_digest, json_digest
from rnnmt.text import moses
from rnnmt.text.cleaning import CLEANING, clean
from rnnmt.text.codec import Codec, normalize
from rnnmt.text.lines import check_one_stdin, chunks, display_name
from rnnmt.text.sampling import TextSample
from rnnmt.text.vocabulary import UNKNOWN, Subwords, Words

_CHUNK = 2000  # pairs


@dataclasses.dataclass(frozen=True)
class PreprocessReport:
    """Numbers of pairs, and of tokens in the vocabulary."""

    read: int
    train: int
    valid: int
    test: int
    dropped: dict[str, int]  # by reason: empty, ratio, length, and those of files that hold both languages
    vocab_size: int
    already_done: bool = False  # the folder held this very corpus, and was left alone
    unknown_share: float = 0.0  # of the training text's words, those that the vocabulary cannot spell


class _Row(NamedTuple):
    """A pair between passes. Cleaned text has no tabs, so a row is one line of a scratch file."""

    number: str
    source: str
    target: str
    normal_source: str
    normal_target: str


@two_and_keywords(PreprocessOptions)
def preprocess(
    source: PathLike | None = None, target: PathLike | None = None, **given: Any
) -> PreprocessReport:
    """Prepare two parallel files, or one file or folder that holds both languages, for training.

    Keywords are the options of `rnnmt preprocess`.
    """
    options = PreprocessOptions.of(given)
    like = _codec_to_reuse(options, given)
    settings = like.settings if like else TextSettings.among(vars(options) | {"cleaning": CLEANING})
    training, validation = _inputs(source, target, options, settings)
    settings = settings if like else _with_moses_languages(settings, training)
    folder = Path(options.data)
    with DATA_FOLDER.locked(folder), DATA_FOLDER.staging(folder) as staged:
        exists = DATA_FOLDER.found_at(folder, options.force)
        if exists and not options.force:  # compare like with like
            cleaning = DATA_FOLDER.read_manifest(folder)["text"].get("cleaning", 1)
            settings = dataclasses.replace(settings, cleaning=cleaning)
        held_out = _copy_validation(validation, settings, staged) if validation else None
        if held_out and not training.both and not validation.both:
            held_out = set()  # two plain pairs of files are taken as they are
        cleaned, ledger = staged / "cleaned", Ledger(training, staged / "places")
        pair_filter = PairFilter(options.max_ratio, options.test_share, held_out)
        _clean(ledger.pairs(), settings, pair_filter, cleaned, options.threads)
        if not like:
            languages = training.languages
            settings = dataclasses.replace(
                settings,
                src_lang=settings.src_lang or languages.source,
                tgt_lang=settings.tgt_lang or languages.target,
            )
        recipe = _recipe(options, settings, like, staged)
        if exists and not options.force:
            return _earlier_report(folder, recipe)

        kept = staged / "kept"
        counts, sample = _filter(cleaned, pair_filter, kept, staged)
        counts += ledger.skipped
        cleaned.unlink()
        _require_pairs(counts, training)
        codec = like or Codec(settings, _learn_vocabulary(options, sample, kept))
        unknown_share = _encode(kept, codec, recipe["max_length"], counts, staged)
        kept.unlink()
        _require_pairs(counts, training)
        ledger.name_dropped(staged / corpus.DROPPED)

        with (staged / corpus.VALID[0]).open("rb") as valid:
            report = PreprocessReport(
                read=counts.total(),
                train=counts.pop("train"),
                valid=sum(1 for _ in valid),
                test=counts.pop("test", 0),
                dropped=dict.fromkeys(REASONS, 0)
                | {fate: count for fate, count in counts.items() if fate != "valid"},
                vocab_size=len(codec.vocabulary),
                unknown_share=unknown_share,
            )
        summary = {
            name: value for name, value in dataclasses.asdict(report).items() if name != "already_done"
        }
        DATA_FOLDER.write_manifest(staged, {**codec.save(staged), "recipe": recipe, "report": summary})
        DATA_FOLDER.install(staged, folder)
    return report


def _inputs(
    source: PathLike | None, target: PathLike | None, options: PreprocessOptions, settings: TextSettings
) -> tuple[Inputs, Inputs]:
    files = [path for path in (source, target) if path is not None]
    plain, both = (files, []) if len(files) == 2 else ([], files)
    check_columns(options.columns)
    languages = Languages(
        options.src_lang or settings.src_lang, options.tgt_lang or settings.tgt_lang, options.columns
    )
    training = Inputs(plain, both + listed(options.corpus), languages)
    validation = Inputs(options.valid or (), listed(options.valid_corpus), languages)
    if not training:
        raise UsageError("give a source and a target file, or a file or folder that holds both languages")
    check_one_stdin(*training.plain, *training.both, *validation.plain, *validation.both)
    return training, validation


def _codec_to_reuse(options: PreprocessOptions, given: dict[str, Any]) -> Codec | None:
    if options.like is None:
        return None
    codec = StoredModel(Path(options.like)).codec
    fixed = {**dataclasses.asdict(codec.settings), "vocab_size": len(codec.vocabulary)}
    for name, value in fixed.items():
        if value is not None and given.get(name) not in (None, value):
            raise UsageError(f"{flag(name)} contradicts --like: {options.like} has {value}")
    return codec


def _with_moses_languages(settings: TextSettings, inputs: Inputs) -> TextSettings:
    values = dataclasses.asdict(settings)
    for side, name in enumerate(("src_lang", "tgt_lang")) if settings.pretokenize == "moses" else ():
        file = display_name(inputs.plain[side]) if inputs.plain else ""
        ending = re.search(r"\.([a-z]{2})(\.txt)?(\.gz|\.xz|\.bz2|\.zst)?$", file)
        values[name] = values[name] or (ending[1] if ending else None)
        moses.check_language(values[name], flag(name))
    return TextSettings(**values)


def _recipe(options: PreprocessOptions, settings: TextSettings, like: Codec | None, staged: Path) -> dict:
    """All that decides the folder's contents, given the cleaned input in `staged`."""
    return {
        "corpus": json_digest(
            [file_digest(path) for path in sorted(staged.iterdir()) if path.name != "places"]
        ),
        **dataclasses.asdict(settings),
        "like": like.fingerprint if like else None,
        "vocab_size": options.vocab_size,
        "test_share": options.test_share,
        "max_length": options.max_length or (600 if settings.subword == "char" else 200),
        "max_ratio": options.max_ratio,
    }


def _earlier_report(folder: Path, recipe: dict[str, Any]) -> PreprocessReport:
    manifest = DATA_FOLDER.read_manifest(folder)
    changed = [name for name, value in manifest["recipe"].items() if recipe[name] != value]
    if changed:
        cause = "from another corpus" if changed == ["corpus"] else f"with another {flag(changed[-1])}"
        raise RnnmtError(f"{folder} was prepared {cause}: choose another --data, or replace it with --force")
    return PreprocessReport(**manifest["report"], already_done=True)


def _append(path: Path) -> Any:
    return path.open("a", encoding="utf-8", newline="\n")


def _read_rows(path: Path) -> Iterator[_Row]:
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            yield _Row(*line.removesuffix("\n").split("\t"))


def _copy_validation(inputs: Inputs, settings: TextSettings, staged: Path) -> set[tuple[str, str]]:
    pairs = set()
    with _append(staged / corpus.VALID[0]) as sources, _append(staged / corpus.VALID[1]) as targets:
        for _, unit in inputs.units():
            source, target = (clean(side, settings.cleaning) for side in (unit.source, unit.target))
            if source and target and not unit.skipped:
                pairs.add((source, target))
                sources.write(source + "\n")
                targets.write(target + "\n")
    if not pairs:
        raise RnnmtError(f"{inputs}: empty; validation needs a pair with text on both sides")
    return pairs


def _clean_chunk(settings: TextSettings, chunk: list[tuple[int, tuple[str, ...]]]) -> list[_Row]:
    rows = []
    for number, pair in chunk:
        source, target = (clean(side, settings.cleaning) for side in pair)
        normal = normalize(source, "source", settings), normalize(target, "target", settings)
        rows.append(_Row(str(number), source, target, *normal))
    return rows


def _clean(
    pairs: Iterable[tuple[str, ...]],
    settings: TextSettings,
    judge: PairFilter,
    output: Path,
    workers: int | None,
) -> None:
    with _append(output) as file:
        for rows in parallel_map(
            functools.partial(_clean_chunk, settings), chunks(enumerate(pairs, 1), _CHUNK), workers
        ):
            for row in rows:
                judge.observe(row.source, row.target)
                file.write("\t".join(row) + "\n")
    judge.settle()


def _filter(cleaned: Path, judge: PairFilter, kept: Path, staged: Path) -> tuple[Counter[str], TextSample]:
    counts: Counter[str] = Counter()
    sample = TextSample()
    with ExitStack() as stack:
        held_out = {
            fate: [stack.enter_context(_append(staged / name)) for name in names]
            for fate, names in (("valid", corpus.VALID), ("test", corpus.TEST))
        }
        train, dropped = (stack.enter_context(_append(path)) for path in (kept, staged / corpus.DROPPED))
        dropped.write("line\treason\n")
        for row in _read_rows(cleaned):
            fate = judge.judge(row.source, row.target)
            counts[fate] += 1
            if fate == "train":
                train.write("\t".join(row._replace(source="", target="")) + "\n")
                sample.add(row.normal_source)
                sample.add(row.normal_target)
            elif fate in held_out:
                for file, line in zip(held_out[fate], (row.source, row.target), strict=True):
                    file.write(line + "\n")
            else:
                dropped.write(f"{row.number}\t{fate}\n")
    if not counts["test"]:
        for name in corpus.TEST:
            (staged / name).unlink()
    return counts, sample


def _require_pairs(counts: Counter[str], names: Inputs) -> None:
    if counts.total() == counts["empty"]:
        raise RnnmtError(f"the corpus is empty: there is no pair with text on both sides in {names}")
    if not counts["train"]:
        fates = ", ".join(f"{fate}: {count}" for fate, count in counts.items() if count)
        raise RnnmtError(f"no pair of {names} is left to train on ({fates}): add text, or relax the filters")


def _learn_vocabulary(options: PreprocessOptions, sample: TextSample, kept: Path) -> Words | Subwords:
    if options.subword == "word":
        lines = (line for row in _read_rows(kept) for line in (row.normal_source, row.normal_target))
        return Words.learn(lines, options.vocab_size)
    return Subwords.learn(sample.lines, sample.characters, options.subword, options.vocab_size)


def _encode(kept: Path, codec: Codec, max_length: int, counts: Counter[str], staged: Path) -> float:
    """Returns the share of words that hold an unknown token."""
    id_type, words, unknown = corpus.id_type(len(codec.vocabulary)), 0, 0
    with (
        (staged / corpus.IDS).open("wb") as ids,
        (staged / corpus.LENGTHS).open("wb") as lengths,
        _append(staged / corpus.DROPPED) as dropped,
    ):
        for rows in chunks(_read_rows(kept), _CHUNK):
            sources = codec.vocabulary.encode([row.normal_source for row in rows])
            targets = codec.vocabulary.encode([row.normal_target for row in rows])
            sides = []
            for row, source, target in zip(rows, sources, targets, strict=True):
                if max(len(source), len(target)) <= max_length:
                    sides += [source, target]
                    for text, tokens in ((row.normal_source, source), (row.normal_target, target)):
                        words += text.count(" ") + 1
                        if UNKNOWN in tokens:
                            unknown += sum(UNKNOWN in word for word in codec.vocabulary.encode(text.split()))
                else:
                    dropped.write(f"{row.number}\tlength\n")
                    counts.update(train=-1, length=1)
            ids.write(np.fromiter(itertools.chain(*sides), id_type).tobytes())
            lengths.write(np.fromiter(map(len, sides), corpus.LENGTH_TYPE).tobytes())
    return unknown / max(1, words)
