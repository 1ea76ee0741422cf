from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from rnnmt.metrics.tokenizer import WordByWord13a

PIECES = [*"a1.,-'(&  \t\n\xa0", "<skipped>", "&amp;", "&quot;", "lt;"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=3).map("".join))
def test_word_by_word_equals_line_by_line(line):
    assert WordByWord13a()(line) == Tokenizer13a()(line)
