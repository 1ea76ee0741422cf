"""A model's weights as the C code reads them: 8 bits each, with a scale for each output, in one array."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from rnnmt.config import ModelConfig

PANEL, COLUMNS = 16, 64  # as in layers.h
_NO_REMAINDER = -1e30


def rounded(size: int, to: int = PANEL) -> int:
    return size + -size % to


def unsupported(config: ModelConfig) -> str | None:
    """What a model has that the C code lacks, if anything."""
    wanted = {"decoder": "stacked", "cell": "lstm", "attention": "dot", "bidirectional": True}
    return next(
        (f"{name} {vars(config)[name]}" for name, value in wanted.items() if vars(config)[name] != value),
        None,
    )


def _padded(values: np.ndarray, axis: int, parts: int = 1, to: int = PANEL) -> np.ndarray:
    """With zeros after each of the equal `parts` of an axis: gates, heads or directions."""
    size = values.shape[axis] // parts
    if size % to == 0:
        return values
    split = np.moveaxis(values, axis, -1).reshape(-1, size)
    whole = np.pad(split, ((0, 0), (0, -size % to))).reshape(*np.delete(values.shape, axis), -1)
    return np.moveaxis(whole, -1, axis)


def _outputs(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """[outputs, words]: the scale, the bias, what the sum starts from, and the weights."""
    scales = np.maximum(np.abs(weight).max(1, keepdims=True), 1e-12) / np.float32(127)
    whole = np.ascontiguousarray(np.nan_to_num(np.rint(weight / scales)), np.int8)
    starts = -64 * whole.sum(1, keepdims=True, dtype=np.int32)
    return np.hstack([part.view(np.int32) for part in (scales, bias[:, None], starts, whole)])


def _linear(weight: np.ndarray, bias: np.ndarray | None, inputs: int = 1, outputs: int = 1) -> np.ndarray:
    """`inputs` and `outputs` say into how many parts each side falls."""
    bias = np.zeros(len(weight), np.float32) if bias is None else bias
    weight, bias = (
        _padded(_padded(each, 0, outputs), 0, to=COLUMNS) for each in (_padded(weight, 1, inputs), bias)
    )
    rows = _outputs(weight, bias)
    return rows.reshape(-1, PANEL, rows.shape[1]).transpose(0, 2, 1)


def _parts(
    config: ModelConfig, weights: Mapping[str, np.ndarray], remainder: np.ndarray
) -> Iterator[np.ndarray]:
    """In the order of `open_model` in operations.h."""

    def linear(name: str, inputs: int = 1, outputs: int = 1, scale: float = 1.0) -> np.ndarray:
        return _linear(
            weights[f"{name}.weight"] * np.float32(scale), weights.get(f"{name}.bias"), inputs, outputs
        )

    def lstm(name: str) -> Iterator[np.ndarray]:
        bias = weights[f"{name}.input.bias"] + weights[f"{name}.state.bias"]
        yield _linear(weights[f"{name}.input.weight"], None, outputs=4)
        yield _linear(weights[f"{name}.state.weight"], bias, outputs=4)

    def norm(name: str) -> np.ndarray:
        return _padded(np.append(weights[f"{name}.weight"], weights[f"{name}.bias"]), 0, 2)

    heads = config.heads
    table = np.vstack([weights["embeddings"], remainder[:-1]])
    yield _outputs(_padded(table, 1), np.append(weights["output_bias"], remainder[-1]))
    if config.embedding_size != config.hidden_size:
        yield from map(linear, ("encoder.entry", "decoder.entry", "decoder.exit"))
    for level in range(config.encoder_layers):
        yield from lstm(f"encoder.layers.{level}.onward")
        yield from lstm(f"encoder.layers.{level}.backward")
        yield linear(f"encoder.projections.{level}", inputs=2)
        yield norm(f"encoder.norms.{level}")
    yield linear("decoder.bridge", inputs=2, outputs=2 * config.decoder_layers)
    yield linear("decoder.keys", outputs=heads, scale=1 / math.sqrt(config.hidden_size // heads))
    yield linear("decoder.values", outputs=heads)
    for layer in (f"decoder.layers.{level}" for level in range(config.decoder_layers)):
        yield from lstm(f"{layer}.recurrent")
        yield norm(f"{layer}.recurrent_norm")
        yield linear(f"{layer}.query", outputs=heads)
        yield linear(f"{layer}.context", inputs=heads)
        yield norm(f"{layer}.context_norm")
        if config.diagonal:
            yield np.exp(
                np.append(weights[f"{layer}.diagonal.log_pace"], weights[f"{layer}.diagonal.log_strengths"])
            )
        else:
            yield np.zeros(1 + heads, np.float32)


def aligned(count: int) -> np.ndarray:
    """Words that begin a cache line, so that no vector straddles two."""
    room = np.empty(count + PANEL, np.int32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + count]


def pack(config: ModelConfig, weights: Mapping[str, np.ndarray], remainder: np.ndarray | None) -> np.ndarray:
    if remainder is None:
        remainder = np.array([0] * config.embedding_size + [_NO_REMAINDER], np.float32)
    parts = [_padded(part.ravel().view(np.int32), 0) for part in _parts(config, weights, remainder)]
    return np.concatenate(parts, out=aligned(sum(map(len, parts))))
