"""Translate with two models at once: python examples/ensemble.py MODEL OTHER_MODEL"""

import sys

from rnnmt import Translator

ensemble = Translator.load(sys.argv[1:3], weights=[3, 1])
[translation] = ensemble.search(["The old man sees a dog."])
print(translation.text)
print("each model's log-probability:", translation.hypotheses[0].model_logprobs)
