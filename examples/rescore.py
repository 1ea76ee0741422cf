"""See where a model finds a translation unlikely: python examples/rescore.py MODEL"""

import sys

from rnnmt import Translator

targets = ["Der alte Mann sieht einen Hund.", "Der alte Mann sieht eine Hund."]
for forced in Translator.load(sys.argv[1]).rescore(["The old man sees a dog."] * 2, targets):
    each = zip([*forced.tokens, "</s>"], forced.token_logprobs, strict=True)
    print(f"{forced.logprob:6.2f} =", *(f"{token}({logprob:.1f})" for token, logprob in each))
