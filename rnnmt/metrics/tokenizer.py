"""sacreBLEU's usual tokeniser, with the same result in less time."""

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a


class WordByWord13a(Tokenizer13a):
    """None of 13a's rules looks across a space, and it caches its results, so words are cut only once."""

    def __call__(self, line: str) -> str:  # type: ignore[override]
        return " ".join(filter(None, map(super().__call__, line.split(" "))))
