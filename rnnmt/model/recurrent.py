"""GRU and LSTM layers, which run a whole sequence or a single step over the same weights."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rnnmt.model.dropout import Drop
from rnnmt.model.stepwise import stepwise


class CellState(NamedTuple):
    hidden: Tensor  # [rows, size]
    cell: Tensor | None  # [rows, size]; a GRU has none

    def select(self, rows: Tensor) -> "CellState":
        cell = None if self.cell is None else self.cell.index_select(0, rows)
        return CellState(self.hidden.index_select(0, rows), cell)


def gru(from_input: Tensor, from_state: Tensor, state: CellState) -> CellState:
    size = state.hidden.shape[1]
    input_gates, input_new = from_input.split([2 * size, size], 1)
    state_gates, state_new = from_state.split([2 * size, size], 1)
    reset, update = torch.sigmoid(input_gates + state_gates).chunk(2, 1)
    new = torch.tanh(torch.addcmul(input_new, reset, state_new))
    return CellState(torch.lerp(new, state.hidden, update), None)


def lstm(from_input: Tensor, from_state: Tensor, state: CellState) -> CellState:
    assert state.cell is not None
    write, forget, new, read = (from_input + from_state).chunk(4, 1)
    cell = torch.addcmul(forget.sigmoid() * state.cell, write.sigmoid(), new.contiguous().tanh())
    return CellState(read.sigmoid() * cell.tanh(), cell)


class Recurrent(nn.Module):
    """One layer in one direction: two linear layers and a cell's rule."""

    def __init__(self, cell: str, input_size: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.is_lstm = cell == "lstm"
        self.rule = lstm if self.is_lstm else gru
        self.gates_size = size * (4 if self.is_lstm else 3)
        self.input = nn.Linear(input_size, self.gates_size)
        self.state = nn.Linear(size, self.gates_size)

    def forward(self, inputs: Tensor, state: CellState | None = None) -> tuple[Tensor, CellState]:
        """[rows, steps, input size] to [rows, steps, size], and the last state."""
        if state is None:
            zeros = inputs.new_zeros(len(inputs), self.size)
            state = CellState(zeros, zeros if self.is_lstm else None)
        has_kernel = self.is_lstm or inputs.is_cuda
        if inputs.shape[1] > 1 and has_kernel and isinstance(self.input, nn.Linear):
            return self.fused(inputs, state)
        return self.looped(inputs, state)

    def looped(self, inputs: Tensor, state: CellState) -> tuple[Tensor, CellState]:
        from_state = stepwise(self.state, *inputs.shape[:2])
        outputs = []
        for from_input in self.input(inputs).unbind(1):
            state = self.rule(from_input, from_state(state.hidden), state)
            outputs.append(state.hidden)
        return (torch.stack(outputs, 1) if len(outputs) > 1 else state.hidden[:, None]), state

    def fused(self, inputs: Tensor, state: CellState) -> tuple[Tensor, CellState]:
        """The same as `looped`, in the kernel behind `nn.LSTM` or `nn.GRU`."""
        weights = [self.input.weight, self.state.weight, self.input.bias, self.state.bias]
        # Biases, one layer, no dropout, whether a backward pass follows, one direction, batch first.
        layout = (True, 1, 0.0, torch.is_grad_enabled(), False, True)
        hidden = state.hidden[None].contiguous()
        if state.cell is None:
            outputs, hidden = torch.gru(inputs, hidden, weights, *layout)
            return outputs, CellState(hidden[0], None)
        outputs, hidden, cell = torch.lstm(inputs, (hidden, state.cell[None].contiguous()), weights, *layout)
        return outputs, CellState(hidden[0], cell[0].to(hidden.dtype))


States = tuple[CellState, ...]  # one for each layer, the lowest first


class Stack(nn.Module):
    """Stacked layers. With `fed_size`, the lowest has a second input, known only step by step."""

    def __init__(self, cell: str, input_size: int, size: int, depth: int, fed_size: int = 0) -> None:
        super().__init__()
        layers = [Recurrent(cell, size if level else input_size, size) for level in range(depth)]
        self.layers: Sequence[Recurrent] = nn.ModuleList(layers)  # type: ignore[assignment]
        if fed_size:
            self.fed = nn.Linear(fed_size, layers[0].gates_size, bias=False)

    def forward(self, inputs: Tensor, states: States, drop: Drop) -> tuple[Tensor, States]:
        after: list[CellState] = []
        for layer, state in zip(self.layers, states, strict=True):
            inputs, state = layer(drop(inputs) if after else inputs, state)
            after.append(state)
        return inputs, tuple(after)

    def stepper(self, inputs: Tensor, drop: Drop) -> Callable[[Tensor, States], States]:
        """A function from the second input and the states to the next states, for each step of `inputs`."""
        rows, steps = inputs.shape[:2]
        from_inputs = [stepwise(self.fed, rows, steps, self.layers[0].input(inputs))]
        from_inputs += [stepwise(layer.input, rows, steps) for layer in self.layers[1:]]
        from_states = [stepwise(layer.state, rows, steps) for layer in self.layers]

        def step(fed: Tensor, states: States) -> States:
            after: list[CellState] = []
            for layer, from_input, from_state, state in zip(
                self.layers, from_inputs, from_states, states, strict=True
            ):
                below = drop(after[-1].hidden) if after else fed
                after.append(layer.rule(from_input(below), from_state(state.hidden), state))
            return tuple(after)

        return step
