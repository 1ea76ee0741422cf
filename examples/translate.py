"""Translate a list of sentences: python examples/translate.py MODEL"""

import sys

from rnnmt import Translator

translator = Translator.load(sys.argv[1])
for text in translator.translate(["The old man sees a dog.", "Two cats have found the key."], beam=5):
    print(text)
