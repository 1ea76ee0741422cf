import numpy as np
import torch

from rnnmt.data.corpus import Corpus
from rnnmt.model.folder import StoredModel
from rnnmt.model.network import Network
from rnnmt.search.stepper import NetworkStepper
from rnnmt.text.vocabulary import START
from rnnmt.training.remainder import fit_remainder, sample_pairs


class FirstTokens:
    """A shortlist that leaves out much."""

    def candidates(self, sources):
        return np.tile(np.arange(64), (len(sources), 1))


@torch.no_grad()
def test_the_remainder_brings_a_shortlists_probabilities_near_the_true_ones(toy, model, sources):
    stored = StoredModel(model)
    network = Network.with_weights(stored.config, stored.weights()[0])
    remainder = fit_remainder(network, FirstTokens(), sample_pairs(Corpus(toy / "prepared")))
    ids = stored.codec.encode(sources, "source")

    def first_step(remainder, candidates):
        position = NetworkStepper(network, remainder).start(ids, candidates)
        return position.advance(np.full((len(ids), 1), START))[0][:, 0, 4:64]

    true, candidates = first_step(None, None), FirstTokens().candidates(ids)
    without, estimated = (
        float((first_step(each, candidates) - true).abs().mean()) for each in (None, remainder)
    )
    assert estimated < without / 3


def test_training_stores_a_remainder(model):
    stored = StoredModel(model)
    assert stored.remainder().shape == (stored.config.embedding_size + 1,)
