"""CTranslate2 in int8: ct2.py BEAM SOURCE, or ct2.py call SOURCE for the time of one sentence."""

import sys

sys.modules["torch"] = None  # its converters would import torch, which translating does not need

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402

cutter = sentencepiece.SentencePieceProcessor(model_file="joint.model")
translator = ctranslate2.Translator("ctranslate2", compute_type="int8", inter_threads=2, intra_threads=1)


def translate(lines: list[str], beam: int) -> list[str]:
    pieces = cutter.encode(lines, out_type=str)
    results = translator.translate_batch(pieces, beam_size=beam, max_batch_size=32, max_decoding_length=100)
    return [cutter.decode(result.hypotheses[0]) for result in results]


if sys.argv[1] == "call":
    from measure import median_call

    print(median_call(lambda line: translate([line], 5), sys.argv[2]))
else:
    with open(sys.argv[2], encoding="utf-8") as file:
        print(*translate(file.read().splitlines(), int(sys.argv[1])), sep="\n")
