"""Link the words of a pair: python examples/align.py MODEL"""

import sys

from rnnmt import Translator

[pair] = Translator.load(sys.argv[1]).align(["The man has seen a dog."], ["Der Mann hat einen Hund gesehen."])
for source, target in pair.links:
    weight = pair.word_attention[target][source]
    print(f"{pair.source_words[source]} - {pair.target_words[target]}  (attention {weight:.2f})")
