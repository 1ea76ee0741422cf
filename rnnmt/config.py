"""Every option, defined once. Flags, TOML keys, Python keywords and stored folders all share these."""

import re
from dataclasses import dataclass, field
from typing import Literal

from rnnmt.errors import UsageError
from rnnmt.options import Options, PathLike, about, flag

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16", "int8"]
BackendName = Literal["auto", "native", "torch"]
Preset = Literal["default", "seq2seq", "rnnencdec", "rnnsearch", "luong"]
AlignMethod = Literal["best", "attention"]
Symmetrization = Literal["best", "intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and"]

MAX_TOKENS = 2000  # the longest line that a model reads or writes whole
MAX_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class TextOptions(Options):
    """How raw text becomes tokens."""

    src_lang: str | None = field(
        default=None, metadata=about("Source language. Default: what the files say.", "Text")
    )
    tgt_lang: str | None = field(
        default=None, metadata=about("Target language. Default: what the files say.", "Text")
    )
    pretokenize: Literal["none", "moses"] = field(
        default="none", metadata=about("Split off punctuation before subwords are cut.", "Text")
    )
    lowercase: bool = field(default=False, metadata=about("Lowercase both sides.", "Text"))
    subword: Literal["bpe", "unigram", "char", "word"] = field(
        default="bpe", metadata=about("What a token is.", "Text")
    )


@dataclass(frozen=True, kw_only=True)
class TextSettings(TextOptions):
    """As data and model folders store them."""

    cleaning: Literal[1, 2] = field(default=1, metadata=about("The version of `text.cleaning`."))


@dataclass(frozen=True, kw_only=True)
class PreprocessOptions(TextOptions):
    vocab_size: int | None = field(
        default=None,
        metadata=about("Tokens in the joint vocabulary. Default: from the corpus.", "Text", least=5),
    )
    like: PathLike | None = field(
        default=None,
        metadata=about("Reuse this model's text settings and vocabulary.", "Text", metavar="MODEL"),
    )
    data: PathLike = field(default="prepared", metadata=about("Folder to write.", "Files", metavar="DIR"))
    valid: tuple[PathLike, PathLike] | None = field(
        default=None,
        metadata=about("Validation files. Default: hold out 5%, up to 1,000.", "Files", metavar="SRC TGT"),
    )
    corpus: list[PathLike] | PathLike | None = field(
        default=None,
        metadata=about(
            "A table, TMX, XLIFF or gettext file, or a folder of them; repeatable.", "Files", metavar="PATH"
        ),
    )
    valid_corpus: list[PathLike] | PathLike | None = field(
        default=None, metadata=about("The same, for validation.", "Files", metavar="PATH")
    )
    columns: str | None = field(
        default=None,
        metadata=about("A table's source and target columns, by name or from 1.", "Files", metavar="A,B"),
    )
    threads: int | None = field(
        default=None, metadata=about("Processes. Default: one for each core.", "Machine", least=1, most=1024)
    )
    test_share: float = field(
        default=0.0, metadata=about("Share of pairs to hold out for testing.", "Files", least=0, below=0.9)
    )
    force: bool = field(default=False, metadata=about("Replace another prepared corpus.", "Files"))
    max_length: int | None = field(
        default=None,
        metadata=about(
            "Drop pairs with a side of more tokens. Default: 200, or 600 characters.",
            "Filters",
            least=1,
            most=MAX_TOKENS,
        ),
    )
    max_ratio: float = field(
        default=3.0,
        metadata=about(
            "Drop pairs whose length ratio, in characters, is this many times off the median.",
            "Filters",
            least=1,
        ),
    )


@dataclass(frozen=True, kw_only=True)
class ModelConfig(Options):
    """A network's shape. The defaults are what a folder without the field means; presets are elsewhere."""

    decoder: Literal["stacked", "bahdanau", "luong"] = field(
        default="stacked", metadata=about("How the decoder's state and attention are wired.", "Model")
    )
    attention: Literal["dot", "general", "concat", "none"] = field(
        default="dot", metadata=about("Attention score.", "Model")
    )
    cell: Literal["gru", "lstm"] = field(default="lstm", metadata=about("Recurrent cell.", "Model"))
    embedding_size: int = field(
        default=256, metadata=about("Width of the embeddings.", "Model", least=1, most=8192)
    )
    hidden_size: int = field(
        default=256,
        metadata=about("Width of decoder states and of source annotations.", "Model", least=1, most=8192),
    )
    encoder_layers: int = field(default=1, metadata=about("Encoder depth.", "Model", least=1, most=16))
    decoder_layers: int = field(default=1, metadata=about("Decoder depth.", "Model", least=1, most=16))
    bidirectional: bool = field(
        default=True,
        metadata=about(
            "Read the source in both directions, with half the width each.",
            "Model",
            flags=("--bidirectional/--unidirectional",),
        ),
    )
    input_feeding: bool = field(
        default=False,
        metadata=about(
            "Feed the last attentional state to the luong decoder.",
            "Model",
            flags=("--input-feeding/--no-input-feeding",),
        ),
    )
    heads: int = field(default=1, metadata=about("Attention heads of the stacked decoder.", "Model", least=1))
    diagonal: bool = field(
        default=False,
        metadata=about(
            "Let the stacked decoder's attention favour the same place in the source.",
            "Model",
            flags=("--diagonal/--no-diagonal",),
        ),
    )

    slots: int = field(
        default=0,
        metadata=about("Extra tokens that stand for numbers, names and the like.", "Model", least=0, most=64),
    )

    def check(self) -> None:
        if self.bidirectional and self.hidden_size % 2:
            raise UsageError("--hidden-size must be even: each of two directions has half")
        if self.hidden_size % self.heads:
            raise UsageError(f"--hidden-size {self.hidden_size} is not a multiple of --heads {self.heads}")
        if self.heads > 1 and self.decoder != "stacked":
            raise UsageError("--heads above 1 needs the stacked decoder (--preset default)")
        if self.diagonal and (self.decoder != "stacked" or self.attention == "none"):
            raise UsageError("--diagonal needs the stacked decoder (--preset default), with attention")
        if self.input_feeding and self.decoder != "luong":
            raise UsageError("--input-feeding needs the luong decoder (--preset luong)")


@dataclass(frozen=True, kw_only=True)
class LearningConfig(Options):
    """All else that decides the trained weights. The defaults turn each technique off."""

    learning_rate: float = field(default=0.002, metadata=about("Peak rate of AdamW.", "Learning", above=0))
    warmup_steps: int = field(default=0, metadata=about("Steps to reach the peak.", "Learning", least=0))
    weight_decay: float = field(default=0.0, metadata=about("AdamW's weight decay.", "Learning", least=0))
    batch_tokens: int = field(
        default=2048, metadata=about("Target tokens in one update, over all processes.", "Learning", least=1)
    )
    dropout: float = field(default=0.0, metadata=about("Dropout rate.", "Learning", least=0, below=1))
    word_dropout: float = field(
        default=0.0, metadata=about("Share of input tokens that are hidden.", "Learning", least=0, below=1)
    )
    label_smoothing: float = field(
        default=0.0, metadata=about("Probability spread over all tokens.", "Learning", least=0, below=1)
    )
    softmax_sample: int = field(
        default=0,
        metadata=about("Tokens drawn beside a batch's own; 0 takes them all.", "Learning", least=0),
    )
    guidance: float = field(
        default=0.0,
        metadata=about("Weight of the loss that ties one head to the lexical table.", "Learning", least=0),
    )
    slot_rate: float = field(
        default=0.0,
        metadata=about("Share of pairs in which slots replace ordinary words.", "Learning", least=0, most=1),
    )
    teacher_forcing: float = field(
        default=1.0,
        metadata=about(
            "Final share of decoder inputs taken from the reference.", "Learning", least=0, most=1
        ),
    )
    seed: int = field(default=1, metadata=about("Random seed.", "Learning", least=0, most=MAX_SEED))


@dataclass(frozen=True, kw_only=True)
class Budget(Options):
    """When training ends: at the first of these to run out, or with none, once it stops improving."""

    time: str | float | None = field(
        default=None,
        metadata=about("Wall time of the whole command: 90s, 10m, 2h.", "Budget", metavar="TIME"),
    )
    epochs: int | None = field(default=None, metadata=about("Passes over the corpus.", "Budget", least=1))
    steps: int | None = field(default=None, metadata=about("Updates.", "Budget", least=1))
    patience: int | None = field(
        default=None,
        metadata=about(
            "Stop after this many validations in a row without a gain. Default: 4 if there is no budget.",
            "Budget",
            least=1,
        ),
    )

    def check(self) -> None:
        if self.seconds == 0:
            raise UsageError("--time must be above zero")

    @property
    def seconds(self) -> float | None:
        if self.time is None:
            return None
        text = str(self.time).replace(" ", "").lower()
        number = r"(\d+(?:\.\d+)?|\.\d+)"
        match = re.fullmatch(f"(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", text)
        if not match:
            raise UsageError(f"--time must look like 90s, 10m or 2h, not {self.time!r}")
        return sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True))

    @property
    def open_ended(self) -> bool:
        return self.time is None and self.epochs is None and self.steps is None


@dataclass(frozen=True, kw_only=True)
class Machine(Options):
    threads: int | None = field(
        default=None,
        metadata=about(
            "CPU threads. Default: this process's share of the cores.", "Machine", least=1, most=1024
        ),
    )
    device: Device = field(default="auto", metadata=about("auto is CUDA, or else the CPU.", "Machine"))
    precision: Precision = field(
        default="auto", metadata=about("auto is the fastest that suits the task.", "Machine")
    )


@dataclass(frozen=True, kw_only=True)
class Hardware(Machine):
    backend: BackendName = field(
        default="auto", metadata=about("auto is native where it can run the model.", "Machine")
    )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    model: list[str] | None = field(
        default=None,
        metadata=about(
            "Model folder; repeat for an ensemble. Default: $RNNMT_MODEL, or else ./model.",
            "Model",
            metavar="DIR",
            flags=("--model", "-m"),
        ),
    )
    weights: str | None = field(
        default=None, metadata=about("The ensemble's weights. Default: equal.", "Model", metavar="W,W...")
    )

    @property
    def shares(self) -> list[float] | None:
        try:
            return None if self.weights is None else list(map(float, self.weights.replace(",", " ").split()))
        except ValueError:
            raise UsageError(f"--weights must be numbers joined by commas, not {self.weights!r}") from None


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """Where a training run reads and writes, and how often."""

    data: PathLike = field(default="prepared", metadata=about("Prepared corpus.", "Files", metavar="DIR"))
    model: PathLike = field(
        default="model", metadata=about("Folder to write.", "Files", metavar="DIR", flags=("--model", "-m"))
    )
    config: PathLike | None = field(
        default=None, metadata=about("TOML file of these options; flags win.", "Files", metavar="FILE")
    )
    init: PathLike | None = field(
        default=None, metadata=about("Fine-tune: start from this model.", "Files", metavar="MODEL")
    )
    force: bool = field(default=False, metadata=about("Start afresh over a trained model.", "Files"))
    preset: Preset = field(default="default", metadata=about("The model to start from.", "Model"))
    valid_every: int | None = field(
        default=None,
        metadata=about("Steps between validations. Default: from the budget.", "Budget", least=1),
    )
    save_every: int | None = field(
        default=None, metadata=about("Steps between checkpoints. Default: every 30 s.", "Budget", least=1)
    )
    rendezvous: str = field(
        default="env://", metadata=about("Where several processes meet.", "Machine", metavar="URL")
    )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Machine, LearningConfig, ModelConfig, Budget, RunOptions):
    """All that `train` accepts. Model and learning options that are not given follow from the preset."""

    precision: Literal["auto", "float32", "bfloat16"] = field(
        default="auto", metadata=about("auto is bfloat16 where the hardware has it.", "Machine")
    )

    def check(self) -> None:
        Budget.check(self)  # the model's options can be judged only once the preset has filled in the rest


@dataclass(frozen=True, kw_only=True)
class Ranking(Options):
    length_penalty: float = field(
        default=1.0,
        metadata=about(
            "Rank by log-probability / length to this power; 0 is off.", "Search", least=0, most=10
        ),
    )

    def rank(self, logprob: float, tokens: int) -> float:
        """The score of a finished hypothesis of `tokens` tokens and the end token."""
        return logprob / (tokens + 1) ** self.length_penalty


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Ranking):
    search: str = field(default="beam", metadata=about("beam, exact or sample.", "Search", metavar="NAME"))
    beam: int = field(
        default=5,
        metadata=about(
            "Hypotheses kept; 1 is greedy.", "Search", flags=("--beam", "-b"), least=1, most=10000
        ),
    )
    nbest: int | None = field(
        default=None, metadata=about("List up to this many distinct texts.", "Search", least=1, most=10000)
    )
    max_output_length: int | None = field(
        default=None,
        metadata=about(
            "Most tokens for each sentence. Default: twice the expected, plus 10.",
            "Search",
            least=1,
            most=MAX_TOKENS,
        ),
    )
    stop_after: int | None = field(
        default=None,
        metadata=about("Stop once this many have finished. Default: the beam.", "Search", least=1),
    )
    search_budget: int = field(
        default=30000,
        metadata=about("Prefixes that exact search may expand per sentence.", "Search", least=1),
    )
    temperature: float = field(default=1.0, metadata=about("Divides log-probabilities.", "Sampling", above=0))
    top_k: int | None = field(
        default=None, metadata=about("Draw from this many best tokens. Default: all.", "Sampling", least=1)
    )
    seed: int = field(default=1, metadata=about("Random seed.", "Sampling", least=0, most=MAX_SEED))
    first_line: int = field(
        default=0, metadata=about("The ID of the first line, for a part of a longer text.", "Output", least=0)
    )
    batch_size: int | None = field(
        default=None, metadata=about("Most sentences in a batch. Default: from the beam.", "Speed", least=1)
    )
    shortlist: bool | None = field(
        default=None,
        metadata=about(
            "Consider only likely tokens. Default: for the best text, unless in float32.",
            "Speed",
            flags=("--shortlist/--no-shortlist",),
        ),
    )
    split: bool = field(
        default=True,
        metadata=about("Translate a line sentence by sentence.", "Output", flags=("--split/--no-split",)),
    )
    keep_layout: bool = field(
        default=False, metadata=about("Keep leading, trailing and line-breaking space.", "Output")
    )
    plain: bool = field(
        default=False,
        metadata=about("The model alone: nothing is protected, split or recased.", "Faithfulness"),
    )
    protect: list[str] | str | None = field(
        default=None,
        metadata=about("Also copy what this matches; repeatable.", "Faithfulness", metavar="REGEX"),
    )
    glossary: PathLike | None = field(
        default=None,
        metadata=about("A table of terms and their translations.", "Faithfulness", metavar="FILE"),
    )
    memory: list[PathLike] | PathLike | None = field(
        default=None,
        metadata=about(
            "Earlier translations, in any form of --corpus; repeatable.", "Faithfulness", metavar="PATH"
        ),
    )
    alignment: bool = field(default=False, metadata=about("Add word links.", "Output"))
    trace: bool = field(default=False, metadata=about("Explain each step of the search on stderr.", "Output"))

    @property
    def studies_model(self) -> bool:
        return self.trace or self.search == "exact"

    @property
    def is_plain(self) -> bool:
        return self.plain or self.studies_model

    @property
    def takes_lines_whole(self) -> bool:
        return not self.split or self.nbest is not None or self.studies_model

    def check(self) -> None:
        for name in ("protect", "glossary", "memory", "keep_layout"):
            if self.is_plain and getattr(self, name):
                cause = "--plain" if self.plain else "--trace" if self.trace else "--search exact"
                raise UsageError(f"{flag(name)} does not go with {cause}, which shows the model alone")
        if self.search != "sample":
            if self.nbest is not None and self.nbest > self.beam:
                raise UsageError(f"--nbest {self.nbest} is above --beam {self.beam}: widen the beam")
            if self.temperature != 1 or self.top_k is not None:
                raise UsageError("--temperature and --top-k need --search sample")
        elif self.stop_after is not None:
            raise UsageError("--stop-after does not apply to --search sample")


@dataclass(frozen=True, kw_only=True)
class DocumentOptions(Options):
    input_format: Literal["text", "po", "xliff"] | None = field(
        default=None, metadata=about("Default: from the file's name.", "Files")
    )
    tgt_lang: str | None = field(
        default=None,
        metadata=about("The language to enter in a file. Default: the model's.", "Files", metavar="CODE"),
    )
    redo_fuzzy: bool = field(
        default=False, metadata=about("Also translate entries that wait for review.", "Files")
    )


@dataclass(frozen=True, kw_only=True)
class FileOptions(SearchOptions, DocumentOptions):
    """All that `Translator.translate_file` accepts."""

    def check(self) -> None:
        for name in ("plain", "nbest", "alignment", "studies_model"):
            if getattr(self, name):
                cause = "--trace or --search exact" if name == "studies_model" else flag(name)
                raise UsageError(f"{cause} is for plain text, not for a catalogue or an XLIFF file")
        SearchOptions.check(self)


@dataclass(frozen=True, kw_only=True)
class ServeOptions(Options):
    languages: list[str] | str | None = field(
        default=None,
        metadata=about(
            "Each model's codes, in order. Default: those that it stores.", "Model", metavar="SRC:TGT"
        ),
    )
    host: str = field(default="127.0.0.1", metadata=about("Address to listen on.", "Server"))
    port: int = field(
        default=5000, metadata=about("Its port; 0 takes a free one.", "Server", least=0, most=65535)
    )
    api_key_file: PathLike | None = field(
        default=None,
        metadata=about("Keys, one on each line. Default: none is needed.", "Server", metavar="FILE"),
    )
    cors_origin: list[str] | str | None = field(
        default=None,
        metadata=about("A web origin that may call the server; repeatable.", "Server", metavar="URL"),
    )
    queue_size: int = field(default=256, metadata=about("Requests that may wait.", "Server", least=1))


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Options):
    metric: str = field(
        default="bleu", metadata=about("Any of bleu, chrf, ter and prf, joined by commas.", "Metrics")
    )
    brevity: Literal["exponential", "linear"] = field(
        default="exponential", metadata=about("BLEU's penalty: exp(1 - r/c), or c/r.", "Metrics")
    )
    tokenize: str = field(
        default="13a",
        metadata=about("sacreBLEU's tokeniser for bleu and prf: 13a, none, intl, char, zh...", "Metrics"),
    )
    smooth: Literal["none", "floor", "add-k", "exp"] = field(
        default="exp", metadata=about("BLEU's smoothing.", "Metrics")
    )
    lowercase: bool = field(default=False, metadata=about("Ignore case.", "Metrics"))
    normalize: bool = field(default=False, metadata=about("Compose accents (NFC) first.", "Metrics"))
    chrf_char_order: int = field(
        default=6, metadata=about("Longest character n-grams.", "chrF", least=1, most=20)
    )
    chrf_word_order: int = field(
        default=0, metadata=about("Longest word n-grams; 2 is chrF++.", "chrF", least=0, most=20)
    )
    chrf_beta: int = field(default=2, metadata=about("Weight of recall.", "chrF", least=0, most=100))
    chrf_whitespace: bool = field(default=False, metadata=about("Count spaces as characters.", "chrF"))
    chrf_eps_smoothing: bool = field(default=False, metadata=about("Smooth as NLTK and Moses do.", "chrF"))
    ter_normalized: bool = field(default=False, metadata=about("Normalise and tokenise.", "TER"))
    ter_asian_support: bool = field(
        default=False, metadata=about("With --ter-normalized, split Chinese and Japanese.", "TER")
    )
    ter_no_punct: bool = field(default=False, metadata=about("Drop punctuation.", "TER"))
    ter_case_sensitive: bool = field(default=False, metadata=about("Keep case.", "TER"))
    confidence: bool = field(default=False, metadata=about("Add a 95% bootstrap interval.", "Comparison"))
    paired_test: Literal["bootstrap", "randomization"] = field(
        default="bootstrap", metadata=about("The test behind --compare.", "Comparison")
    )
    seed: int = field(
        default=12345, metadata=about("Seed for resampling.", "Comparison", least=1, most=MAX_SEED)
    )

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name.strip().lower() for name in self.metric.split(",")))
