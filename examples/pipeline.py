"""Preprocess, train, translate and score on the built-in corpus: python examples/pipeline.py FOLDER"""

import logging
import sys
from pathlib import Path

from toy_corpus import write_corpus

import rnnmt

logging.basicConfig(level=logging.INFO, format="%(message)s")  # to see training's progress
folder = Path(sys.argv[1])
write_corpus(folder, train=2000, held_out=50)

print(rnnmt.preprocess(folder / "train.en", folder / "train.de", data=folder / "prepared"))
print(rnnmt.train(data=folder / "prepared", model=folder / "model", epochs=2))

sources, references = ((folder / name).read_text("utf-8").splitlines() for name in ("test.en", "test.de"))
outputs = rnnmt.Translator.load(folder / "model").translate(sources)
print(rnnmt.score(outputs, references)["bleu"].format())
