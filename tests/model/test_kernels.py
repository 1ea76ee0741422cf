"""Each compiled kernel against its plain version, on shapes that fill no register evenly."""

import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import every_architecture

from rnnmt.model import kernels
from rnnmt.model.attention import Diagonal, General
from rnnmt.model.hardware import has_feature
from rnnmt.model.int8 import Int8Linear
from rnnmt.model.network import Network
from rnnmt.model.precision import fastest_precision, for_decoding
from rnnmt.model.recurrent import CellState, lstm
from rnnmt.search.stepper import NetworkStepper
from rnnmt.text.vocabulary import PAD

pytestmark = pytest.mark.skipif(
    not (has_feature("avx512_vnni") and shutil.which("cc")), reason="needs AVX-512 VNNI and a C compiler"
)
CPU = torch.device("cpu")


def random(*shape):
    return torch.from_numpy(np.random.default_rng(shape).standard_normal(shape, np.float32))


def test_they_are_built_and_chosen(monkeypatch):
    assert kernels.available() and fastest_precision(CPU) == "int8"
    monkeypatch.setattr(kernels, "_library", lambda: None)
    assert fastest_precision(CPU) == ("bfloat16" if has_feature("avx512_bf16") else "int8")


@given(st.integers(1, 60), st.integers(1, 70) | st.just(2051), st.integers(1, 140), st.booleans())
def test_linear(rows, size, width, biased):
    weight, bias = random(width, size), random(width) if biased else None
    # Whole numbers, because the two may round a near tie differently.
    inputs = (40 * random(size, rows)).clamp(-127, 127).round().T
    inputs[:, 0] = 127
    inputs = inputs * random(rows, 1)
    torch.testing.assert_close(kernels.Linear(weight, bias)(inputs), Int8Linear(weight, bias)(inputs))


@given(st.integers(1, 7), st.integers(1, 140))
def test_parts_of_a_layer_are_columns_of_the_whole(rows, width):
    layer, inputs, biases = kernels.Linear(random(90, 10), None), random(2, rows, 10), random(3, width)
    ids, kept = torch.from_numpy(np.random.default_rng(1).integers(90, size=(3, width))), torch.tensor([2, 0])
    expected = layer(inputs).gather(2, ids[kept, None].expand(-1, rows, -1)) + biases[kept, None]
    torch.testing.assert_close(layer.parts(ids, biases).select(kept)(inputs), expected)


@given(st.integers(1, 5), st.integers(1, 40), st.sampled_from([1, 300]))
def test_lstm(rows, size, scale):
    gates = scale * random(rows, 3, 4 * size)[:, 1], random(rows, 4 * size)
    state = CellState(random(rows, size), random(size, rows).T)
    torch.testing.assert_close(kernels.lstm(*gates, state), lstm(*gates, state), atol=1e-3, rtol=0)


@given(st.integers(1, 3), st.integers(1, 40), st.integers(1, 40), st.integers(1, 6), st.integers(0, 2))
@torch.no_grad()
def test_attention(heads, size, length, rows, kind):
    def prior(memory):
        """None, one that a sentence's hypotheses share, or one for each of its steps."""
        return Diagonal(heads)(memory, 3, 1 if kind == 1 else rows) if kind else memory

    plain = General(heads * size, heads)
    annotations, queries = random(2, length, heads * size), random(2 * rows, 1, heads * size)
    real = torch.arange(length) < torch.tensor([[length], [(length + 1) // 2]])
    tuned, expected = (
        each(queries, prior(each.remember(annotations, annotations, real)))
        for each in (kernels.DotAttention(plain), plain)
    )
    torch.testing.assert_close(tuned, expected, atol=1e-4, rtol=0)


@every_architecture
@torch.no_grad()
def test_a_step_with_a_shortlist_is_the_same_without_them(config, monkeypatch):
    def logprobs():
        network = for_decoding(Network.fresh(config, 12, seed=1), "int8", CPU)
        candidates = np.array([[0, 1, 2, 3, 5, 9, PAD], [0, 1, 2, 3, 4, 8, 11]])
        position = NetworkStepper(network).start([[4, 5, 6], [7]], candidates)
        position = position.advance(np.array([[4], [5]]))[1].select(np.array([1, 1]), np.array([1]))
        return position.advance(np.array([[8, 11]]))[0]

    tuned = logprobs()
    monkeypatch.setattr(kernels, "_library", lambda: None)
    torch.testing.assert_close(tuned, logprobs(), atol=0.05, rtol=0)
