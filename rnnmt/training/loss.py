"""The output layer and its loss, in chunks, with the gradient formed at once: no full logits are kept."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_CHUNK = 512  # tokens
# Each new shape costs oneDNN a new kernel, so these counts are rounded up.
_NEGATIVES_ROUNDING = 256
_TOKENS_ROUNDING = 32


class OutputLoss(NamedTuple):
    """Gradients are those of the label-smoothed cross-entropy, summed over tokens."""

    cross_entropy: float  # summed, without smoothing
    outputs_gradient: Tensor
    weight_gradient: Tensor
    bias_gradient: Tensor


@torch.no_grad()
def output_loss(
    outputs: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, smoothing: float, spread: Tensor
) -> OutputLoss:
    """`targets` index the rows of `weight`. Smoothing moves that much probability to `spread`."""
    weight_gradient, bias_gradient = torch.zeros_like(weight), torch.zeros_like(bias)
    outputs_gradients, right = [], []
    smoothed = (smoothing * spread).to(bias)
    rounded = torch.nn.functional.pad(outputs, (0, 0, 0, -len(outputs) % _TOKENS_ROUNDING))
    for chunk, wanted in zip(rounded.split(_CHUNK), targets[:, None].split(_CHUNK), strict=True):
        all_errors = torch.addmm(bias, chunk, weight.T).softmax(1)  # the gradient is softmax minus target
        errors = all_errors[: len(wanted)]
        right.append(errors.gather(1, wanted).float())
        errors.scatter_(1, wanted, (right[-1] - (1 - smoothing)).to(errors)).sub_(smoothed)
        outputs_gradients.append((all_errors @ weight)[: len(wanted)])
        weight_gradient.addmm_(all_errors.T, chunk)
        bias_gradient += errors.sum(0)
    cross_entropy = -float(torch.cat(right).clamp(min=1e-30).log().sum())
    return OutputLoss(cross_entropy, torch.cat(outputs_gradients), weight_gradient, bias_gradient)


def draw_negatives(
    targets: np.ndarray, weights: np.ndarray, negatives: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted tokens of a sampled softmax, and for each how many tokens it stands for.

    They are the batch's own and at least `negatives` more, drawn by priority sampling (Duffield et al. 2007),
    so the weighted sum over them is an unbiased estimate of the softmax's denominator.
    """
    sure = weights.astype(np.float64)
    sure[targets] = np.inf
    count = int(np.isinf(sure).sum()) + negatives
    count += -count % _NEGATIVES_ROUNDING
    if count >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights), np.float32)
    priorities = sure / (1 - random.random(len(weights)))
    order = np.argpartition(-priorities, count)
    tokens = np.sort(order[:count])
    return tokens, np.maximum(1, priorities[order[count]] / sure[tokens]).astype(np.float32)
