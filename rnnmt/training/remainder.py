"""What a shortlist leaves out of the softmax, as a linear function of the decoder's output.

Normalising over the shortlist alone flatters a hypothesis most at the steps where the model is unsure, and so
changes which ones a beam keeps. One more output, standing for all other tokens, puts most of that right.
"""

from collections.abc import Sequence

import numpy as np
import torch

from rnnmt.data.batches import by_length, longer_sides
from rnnmt.data.corpus import Corpus, Pair
from rnnmt.model.network import Network, padded, shifted
from rnnmt.search.shortlist import Shortlist
from rnnmt.text.vocabulary import PAD

_TOKENS = 4000
_LEAST_LOG_SHARE = -7  # for where the shortlist leaves out next to nothing


def sample_pairs(corpus: Corpus) -> list[Pair]:
    """Enough pairs for a fit, from all over the corpus."""
    return corpus.pairs(range(0, len(corpus.lengths), max(1, corpus.target_tokens // _TOKENS)))


@torch.no_grad()
def fit_remainder(network: Network, shortlist: Shortlist, pairs: Sequence[Pair]) -> np.ndarray:
    """Weights, then a bias, for the log of the summed exponentials of the logits that are left out."""
    features, wanted = [], []
    for batch in by_length(longer_sides(pairs), 128, 500):
        sources, targets = zip(*(pairs[index] for index in batch), strict=True)
        target = padded(targets)
        source, previous, real, candidates = network.tensors(
            padded(sources), shifted(target), target != PAD, shortlist.candidates(sources)
        )
        outputs = network(source, previous).outputs
        logits = network.logits(outputs).float()
        least = logits.logsumexp(2) + _LEAST_LOG_SHARE
        logits.scatter_(2, candidates[:, None].expand(-1, target.shape[1], -1), -torch.inf)
        features.append(outputs[real].float().cpu())
        wanted.append(logits.logsumexp(2).maximum(least)[real].cpu())
    x, y = torch.cat(features).double(), torch.cat(wanted).double()
    centred = x - x.mean(0)
    weights = torch.linalg.solve(centred.T @ centred + torch.eye(x.shape[1]), centred.T @ y)  # ridge
    return np.append(weights.numpy(), float((y - x @ weights).mean())).astype(np.float32)
