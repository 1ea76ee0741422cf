"""Each paper's equations, written out again in numpy, give the model's log-probabilities."""

import numpy as np
import pytest
from support import ARCHITECTURES

from rnnmt.backends.torch.backend import TorchBackend
from rnnmt.model.network import Network
from rnnmt.text.vocabulary import END, START

SOURCE, TARGET = [4, 5, 6, 7], [8, 6, 9]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


class Weights:
    def __init__(self, network):
        self.w = {name: tensor.double().numpy() for name, tensor in network.state_dict().items()}

    def linear(self, name, *parts):
        return self.w[f"{name}.weight"] @ np.concatenate(parts) + self.w.get(f"{name}.bias", 0)

    def embed(self, token):
        return self.w["embeddings"][token] * np.sqrt(6)

    def predict(self, output):
        return softmax(self.w["embeddings"] @ output + self.w["output_bias"])

    def gru(self, name, x, h, extra=0):
        (xr, xz, xn), (hr, hz, hn) = (
            np.split(each, 3)
            for each in (self.linear(f"{name}.input", x) + extra, self.linear(f"{name}.state", h))
        )
        z = sigmoid(xz + hz)
        return (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn) + z * h

    def lstm(self, name, x, state, extra=0):
        i, f, g, o = np.split(
            self.linear(f"{name}.input", x) + extra + self.linear(f"{name}.state", state[0]), 4
        )
        cell = sigmoid(f) * state[1] + sigmoid(i) * np.tanh(g)
        return np.stack([sigmoid(o) * np.tanh(cell), cell])

    def read(self, cell, direction, state):
        """The hidden state at each source position."""
        order, states = slice(None, None, 1 if direction == "onward" else -1), []
        for token in [*SOURCE, END][order]:
            state = cell(f"encoder.layers.0.{direction}", self.embed(token), state)
            states.append(np.atleast_2d(state)[0])
        return np.array(states[order])

    def maxout(self, *parts):
        return 2 * np.maximum(*np.split(self.linear("decoder.readout", *parts), 2))


def rnnsearch(m):
    forward, backward = (m.read(m.gru, direction, np.zeros(4)) for direction in ("onward", "backward"))
    h = np.hstack([forward, backward])  # (7)
    s = np.tanh(m.linear("decoder.bridge", backward[0]))
    for y in map(m.embed, [START, *TARGET]):
        hidden = [
            m.linear("decoder.attention.query", s) + m.linear("decoder.attention.key", h_j) for h_j in h
        ]
        c = softmax(np.tanh(hidden) @ m.w["decoder.attention.v"]) @ h  # (6), (5)
        s = m.gru("decoder.stack.layers.0", y, s, m.linear("decoder.stack.fed", c))
        yield m.predict(m.maxout(y, s, c))  # (4)


def rnnencdec(m):
    c = m.read(m.gru, "onward", np.zeros(8))[-1]  # (1)
    s = np.tanh(m.linear("decoder.bridge", c))
    for y in map(m.embed, [START, *TARGET]):
        s = m.gru("decoder.stack.layers.0", np.concatenate([y, c]), s)
        yield m.predict(m.maxout(y, s, c))  # (3)


def luong(m):
    forward, backward = (m.read(m.lstm, direction, np.zeros((2, 4))) for direction in ("onward", "backward"))
    source = np.hstack([forward, backward])
    state, attentional = (
        np.tanh(m.linear("decoder.bridge", forward[-1], backward[0])).reshape(2, 8),
        np.zeros(6),
    )
    for y in map(m.embed, [START, *TARGET]):
        state = m.lstm("decoder.stack.layers.0", y, state, m.linear("decoder.stack.fed", attentional))
        a = softmax(np.array([state[0] @ m.linear("decoder.attention.key", h_s) for h_s in source]))  # (7)
        attentional = np.tanh(m.linear("decoder.readout", state[0], a @ source))  # (5)
        yield m.predict(5 * attentional)  # (6)


def seq2seq(m):
    state = np.tanh(m.linear("decoder.bridge", m.read(m.lstm, "onward", np.zeros((2, 8)))[-1])).reshape(2, 8)
    for y in map(m.embed, [START, *TARGET]):
        state = m.lstm("decoder.stack.layers.0", y, state)  # (3)
        yield m.predict(5 * np.tanh(m.linear("decoder.readout", state[0])))  # (2)


@pytest.mark.parametrize("paper", [rnnsearch, rnnencdec, luong, seq2seq])
def test_the_equations_give_the_models_log_probabilities(paper):
    network = Network.fresh(ARCHITECTURES[paper.__name__], 10, seed=1)
    network.embeddings.data *= 3
    expected = [np.log(p[token]) for p, token in zip(paper(Weights(network)), [*TARGET, END], strict=True)]
    assert TorchBackend(network).force([SOURCE], [TARGET])[0] == pytest.approx(expected, abs=1e-5)
