"""The decoders. Each is written once, over a sequence of inputs; a search step is a sequence of one.

Rows are hypotheses. A sentence's own are adjacent, and every sentence has equally many.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rnnmt.config import ModelConfig
from rnnmt.model.attention import SCORES, Diagonal, Memory
from rnnmt.model.dropout import Drop
from rnnmt.model.encoder import Encoded, resize
from rnnmt.model.recurrent import CellState, Recurrent, Stack, States
from rnnmt.model.stepwise import stepwise


class DecoderState(NamedTuple):
    layers: States
    carried: Tensor | None = None  # [rows, size]: RNNencdec's fixed context, or the output for input feeding
    step: int = 0  # target tokens read so far; only the stacked decoder counts them

    def select(self, rows: Tensor) -> "DecoderState":
        carried = None if self.carried is None else self.carried.index_select(0, rows)
        return DecoderState(tuple(layer.select(rows) for layer in self.layers), carried, self.step)


class Decoded(NamedTuple):
    outputs: Tensor  # [rows, steps, embedding]: what the output layer predicts from
    state: DecoderState
    attention: Tensor | None  # [sentences, heads, queries of a sentence, source], of the last layer


class Decoder(nn.Module):
    """What the decoders share: a first state made from the encoder's last, and a score."""

    gain = 1.0  # scales the outputs, which meet short embeddings in the output layer

    def __init__(self, config: ModelConfig, summary_size: int) -> None:
        super().__init__()
        self.config = config
        size = config.hidden_size
        self.bridge = nn.Linear(
            summary_size, config.decoder_layers * size * (2 if config.cell == "lstm" else 1)
        )
        self.attention = None if config.attention == "none" else SCORES[config.attention](size, config.heads)

    def first_states(self, summary: Tensor) -> States:
        """s_0 = tanh(W summary)"""
        parts = torch.tanh(self.bridge(summary)).split(self.config.hidden_size, 1)
        if self.config.cell == "gru":
            return tuple(CellState(hidden, None) for hidden in parts)
        return tuple(map(CellState, parts[::2], parts[1::2]))

    def remember(self, source: Encoded, drop: Drop) -> Memory | None:
        if self.attention is None:
            return None
        annotations = drop(source.annotations)
        return self.attention.remember(annotations, annotations, source.real)

    def start(self, source: Encoded) -> DecoderState:
        return DecoderState(self.first_states(source.summary))


class BahdanauDecoder(Decoder):
    """RNNsearch: c_i = attend(s_(i-1)), then s_i = f(s_(i-1), e_(i-1), c_i), then maxout(e_(i-1), s_i, c_i).

    Without attention it is RNNencdec, whose c_i is always the encoder's summary.
    """

    gain = 2.0

    def __init__(self, config: ModelConfig) -> None:
        size, embedding = config.hidden_size, config.embedding_size
        attends = config.attention != "none"
        super().__init__(config, size // 2 if attends and config.bidirectional else size)
        if attends:
            self.stack = Stack(config.cell, embedding, size, config.decoder_layers, fed_size=size)
        else:
            self.stack = Stack(config.cell, embedding + size, size, config.decoder_layers)
        self.readout = nn.Linear(embedding + 2 * size, 2 * embedding)

    def start(self, source: Encoded) -> DecoderState:
        if self.attention is None:
            return DecoderState(self.first_states(source.summary), source.summary)
        backward_at_first_word = source.summary[:, self.config.hidden_size // 2 :]
        summary = backward_at_first_word if self.config.bidirectional else source.summary
        return DecoderState(self.first_states(summary))

    def forward(self, embedded: Tensor, state: DecoderState, memory: Memory | None, drop: Drop) -> Decoded:
        rows, steps = embedded.shape[:2]
        layers, attention = state.layers, None
        if self.attention is None:
            assert state.carried is not None
            contexts = state.carried[:, None].expand(-1, steps, -1)
            states, layers = self.stack(torch.cat([embedded, contexts], 2), layers, drop)
        else:
            query, advance = stepwise(self.attention.query, rows, steps), self.stack.stepper(embedded, drop)
            each_state, each_context, each_weights = [], [], []
            for _ in range(steps):
                context, weights = self.attention(query(layers[-1].hidden), memory)
                layers = advance(context, layers)
                each_state.append(layers[-1].hidden)
                each_context.append(context)
                each_weights.append(weights)
            states, contexts = torch.stack(each_state, 1), torch.stack(each_context, 1)
            attention = torch.cat(each_weights, 2)
        pieces = self.readout(torch.cat([embedded, drop(states), contexts], 2)).chunk(2, 2)
        return Decoded(drop(torch.maximum(*pieces)), state._replace(layers=layers), attention)


class LuongDecoder(Decoder):
    """s_i = f(s_(i-1), e_(i-1)), then c_i = attend(s_i), then tanh(W [s_i; c_i]).

    Input feeding gives that output to f at the next step. Without attention this is the plain
    encoder-decoder, which predicts from s_i alone.
    """

    gain = 5.0

    def __init__(self, config: ModelConfig) -> None:
        size, embedding = config.hidden_size, config.embedding_size
        super().__init__(config, size)
        fed_size = embedding if config.input_feeding else 0
        self.stack = Stack(config.cell, embedding, size, config.decoder_layers, fed_size)
        self.readout = nn.Linear(size if self.attention is None else 2 * size, embedding)

    def start(self, source: Encoded) -> DecoderState:
        nothing_yet = source.summary.new_zeros(len(source.summary), self.config.embedding_size)
        return DecoderState(
            self.first_states(source.summary), nothing_yet if self.config.input_feeding else None
        )

    def forward(self, embedded: Tensor, state: DecoderState, memory: Memory | None, drop: Drop) -> Decoded:
        def predict(states: Tensor) -> tuple[Tensor, Tensor | None]:
            if self.attention is None:
                return drop(torch.tanh(readout(states))), None
            context, weights = self.attention(query(states), memory)
            return drop(torch.tanh(readout(torch.cat([states, context], -1)))), weights

        query = nn.Identity() if self.attention is None else self.attention.query
        layers, output = state.layers, state.carried
        if output is None:
            readout: nn.Module = self.readout
            states, layers = self.stack(embedded, layers, drop)
            outputs, attention = predict(states)
            return Decoded(outputs, DecoderState(layers), attention)

        rows, steps = embedded.shape[:2]
        query, readout = stepwise(query, rows, steps), stepwise(self.readout, rows, steps)  # type: ignore[assignment]
        advance = self.stack.stepper(embedded, drop)
        each_output, each_weights = [], []
        for _ in range(steps):
            layers = advance(output, layers)
            output, weights = predict(layers[-1].hidden)
            each_output.append(output)
            each_weights += [] if weights is None else [weights]
        attention = torch.cat(each_weights, 2) if each_weights else None
        return Decoded(torch.stack(each_output, 1), DecoderState(layers, output), attention)


class StackedLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.recurrent = Recurrent(config.cell, size, size)
        self.recurrent_norm = nn.LayerNorm(size)
        if config.attention != "none":
            self.query = nn.Linear(size, size)
            self.context = nn.Linear(size, size)
            self.context_norm = nn.LayerNorm(size)
        self.diagonal = Diagonal(config.heads) if config.diagonal else None


class StackedDecoder(Decoder):
    """Each layer is x = norm(x + RNN(x)), then x = norm(x + W_o attend(W_q x)). All share keys and values.

    Nothing feeds back into a lower layer, so in training each runs over the whole sentence in one call.
    """

    def __init__(self, config: ModelConfig) -> None:
        size = config.hidden_size
        super().__init__(config, size)
        self.entry = resize(config.embedding_size, size)
        self.layers = nn.ModuleList(StackedLayer(config) for _ in range(config.decoder_layers))
        self.exit = resize(size, config.embedding_size)
        if self.attention is not None:
            self.keys = nn.Linear(size, size, bias=False)
            self.values = nn.Linear(size, size, bias=False)
        # The stream starts as an embedding and ends in a product with the same table, so a fresh network
        # would predict its own input, and take hundreds of steps to unlearn that. Mixed signs cancel it.
        last_norm = [module for module in self.modules() if isinstance(module, nn.LayerNorm)][-1]
        last_norm.weight.data[::2] = -1

    def remember(self, source: Encoded, drop: Drop) -> Memory | None:
        if self.attention is None:
            return None
        scale = (self.config.hidden_size // self.config.heads) ** -0.5
        keys, values = self.keys(source.annotations) * scale, self.values(source.annotations)
        return self.attention.remember(keys, values, source.real)

    def forward(self, embedded: Tensor, state: DecoderState, memory: Memory | None, drop: Drop) -> Decoded:
        stream, weights, after, steps = self.entry(embedded), None, [], embedded.shape[1]
        for layer, before in zip(self.layers, state.layers, strict=True):
            assert isinstance(layer, StackedLayer)
            states, last = layer.recurrent(stream, before)
            after.append(last)
            stream = layer.recurrent_norm(stream + drop(states))
            if self.attention is not None:
                biased = layer.diagonal(memory, state.step, steps) if layer.diagonal else memory
                contexts, weights = self.attention(self.attention.query(layer.query(stream)), biased)
                stream = layer.context_norm(stream + drop(layer.context(contexts)))
        return Decoded(self.exit(stream), DecoderState(tuple(after), step=state.step + steps), weights)


DECODERS = {"bahdanau": BahdanauDecoder, "luong": LuongDecoder, "stacked": StackedDecoder}
