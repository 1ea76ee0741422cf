"""From a sentence's near matches to a hint for the search: the parts of their translations that fit it."""

import os
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rnnmt.results import Match
from rnnmt.search.hints import Hint
from rnnmt.text.cleaning import CLEANING, clean
from rnnmt.text.vocabulary import END, START, UNKNOWN
from rnnmt.translate.engine import Engine
from rnnmt.translate.protect import Protector, mask_target
from rnnmt.translate.segments import Segmenter, Sentence

_REWARD = float(os.environ.get("RW", 1.5))  # for an n-gram of a perfect match, in log-probability
_POWER = float(os.environ.get("PW", 2))
_SHARP = float(os.environ.get("SH", 2))
_FLOOR = float(os.environ.get("FL", 0.02))
_CLOSE = float(os.environ.get("CL", 0))
_LONGEST = 300  # tokens of a match


def hint_for(
    sentence: Sentence, matches: Sequence[Match], engine: Engine, protector: Protector, segmenter: Segmenter
) -> Hint | None:
    codec, table = engine.codec, engine.models[0].token_table
    spellings, size = codec.vocabulary.tokens, len(codec.vocabulary)
    own = sentence.text.lower()
    parts = []
    for match in matches:
        pair = mask_target(protector.protect(match.source), clean(match.target, CLEANING))
        fills = segmenter.fills(pair.source.slots)
        text = protector.speller.respell(pair.source.masked)[0]
        source = codec.encode_masked(text, "source", fills).ids
        target = codec.encode_masked(pair.target, "target", [fills[number] for number in pair.order]).ids
        if not source or not target or max(len(source), len(target)) > _LONGEST:
            continue
        # A target token fits as far as the source tokens that it translates are in the sentence too.
        shared = np.array(
            [
                token in sentence.ids
                or (token < size and len(word := spellings[token].lstrip("▁")) > 2 and word.lower() in own)
                for token in source
            ]
        )
        here, there = (np.linspace(0, 1, len(side)) for side in (source, target))
        links = np.exp(-2 * np.abs(there[:, None] - here))
        if table:
            given, explained = np.array([source]), np.array([target])
            links *= table.evidence(table.lookup(given, explained), given, explained, 0).linked[0] + _FLOOR
        fits = (links @ shared / links.sum(1)) ** _SHARP * (np.array(target) != UNKNOWN)
        closeness = max(0.0, (match.similarity - 0.7) / 0.3) * _CLOSE
        counts = Counter(target)
        rewards = (_REWARD * match.similarity**_POWER) * (
            np.array([0, *fits, fits[-1] * shared[-1]]) + closeness
        )
        rewards[0] = 0
        parts.append(([START, *target, END], rewards, [0, *(counts[token] for token in target), 1]))
    return Hint(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
