"""An n-best list, exact search and sampling: python examples/searches.py MODEL"""

import sys

from rnnmt import Translator

translator = Translator.load(sys.argv[1])
source = ["The old man sees a dog."]

[translation] = translator.search(source, nbest=3)
for hypothesis in translation.hypotheses:
    print(f"beam    {hypothesis.logprob:7.2f}  {hypothesis.text}")

[exact] = translator.search(source, search="exact", length_penalty=0)
print(f"exact   {exact.hypotheses[0].logprob:7.2f}  {exact.text}  (proven: {exact.proven})")

for sample in translator.search(source * 3, search="sample", temperature=0.9, seed=7):
    print(f"sample  {sample.hypotheses[0].logprob:7.2f}  {sample.text}")
