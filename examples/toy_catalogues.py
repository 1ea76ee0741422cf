"""Write the built-in corpus as a German catalogue, and a template to fill in: toy_catalogues.py FOLDER"""

import random
import sys
from pathlib import Path

import polib
from toy_corpus import sentence

NEW = [
    "The old man has found <b>the key</b>.",
    "The queen needs %(count)d books. A dog sees her.",
    "The teacher sees {name} in the garden.",
    "Two doctors repair the boat at https://example.org/boats.",
]

folder, rng = Path(sys.argv[1]), random.Random(1)
pairs = dict(sentence(rng) for _ in range(3000))
catalogue, template = polib.POFile(), polib.POFile()
catalogue.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
catalogue.extend(polib.POEntry(msgid=source, msgstr=target) for source, target in pairs.items())
template.extend(polib.POEntry(msgid=source) for source in [next(iter(pairs)), *NEW])
(folder / "locale").mkdir(parents=True, exist_ok=True)
catalogue.save(str(folder / "locale" / "de.po"))
template.save(str(folder / "messages.pot"))
