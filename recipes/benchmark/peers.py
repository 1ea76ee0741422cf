"""Train and time OpenNMT-py and Marian. Runs in the peers' environment, in the benchmark's folder."""

import json
import re
import shutil
import statistics
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import sentencepiece
from measure import THREADS, TRAINING_SECONDS, Failed, known, record, run, time_decoder

OPENNMT = """-save_data opennmt/data -src_vocab opennmt/vocab -share_vocab -overwrite -config opennmt.json"""
OPENNMT_TRAINING = """
    -encoder_type brnn -decoder_type rnn -rnn_type GRU -enc_layers 1 -dec_layers 1 -global_attention mlp
    -word_vec_size 256 -hidden_size 512 -share_embeddings -dropout 0.1 -label_smoothing 0.1
    -optim adam -learning_rate 0.002 -max_grad_norm 5 -seed 1 -train_steps 100000
    -batch_type tokens -batch_size 2048 -normalization tokens -bucket_size 32768 -num_workers 0
    -save_model opennmt/model -save_checkpoint_steps 20 -keep_checkpoint 2 -report_every 20"""
MARIAN = f"--vocabs marian.yml marian.yml --cpu-threads {THREADS}"
MARIAN_TRAINING = """
    --type s2s --dim-emb 256 --dim-rnn 256 --tied-embeddings-all --layer-normalization
    --dropout-rnn 0.1 --label-smoothing 0.1 --learn-rate 0.002 --cost-type ce-mean-words --clip-norm 5
    --sync-sgd --mini-batch-words 2048 --maxi-batch 100 --workspace 2000 --seed 1
    --train-sets train.en.bpe train.de.bpe --model marian/model.npz
    --overwrite --save-freq 50 --disp-freq 20"""
MARIAN_DECODING = (
    f"pymarian decode {MARIAN} --beam-size {{beam}} --normalize 1 --input {{source}} --output {{output}}"
    " --quiet --mini-batch 32 --maxi-batch 100 --maxi-batch-sort src"
)


def lines(name: str) -> list[str]:
    return Path(name).read_text("utf-8").splitlines()


def cut_into_subwords() -> None:
    sentencepiece.SentencePieceTrainer.train(
        input="train.en,train.de",
        model_prefix="joint",
        model_type="bpe",
        vocab_size=8000,
        normalization_rule_name="identity",
        character_coverage=1.0,
        minloglevel=2,
    )
    cutter = sentencepiece.SentencePieceProcessor(model_file="joint.model")
    for name in ("train.en", "train.de", "test.en", "many.en", "one.en"):
        with open(f"{name}.bpe", "w", encoding="utf-8") as file:
            for pieces in cutter.encode(lines(name), out_type=str):
                print(*pieces, file=file)
    with open("marian.yml", "w", encoding="utf-8") as file:
        for number, piece in enumerate(["</s>", "<unk>", *cutter.id_to_piece(list(range(3, len(cutter))))]):
            print(f"{json.dumps(piece, ensure_ascii=False)}: {number}", file=file)


def train(name: str, command: str, speed_pattern: str, start_up: int = 0) -> None:
    result = run(" ".join(command.split()), f"{name}.log", TRAINING_SECONDS + start_up)
    speeds = [float(speed) for speed in re.findall(speed_pattern, Path(f"{name}.log").read_text())]
    record(f"{name}.train", {**result, "tokens_per_second": statistics.median(speeds)})


def fresh_folder(name: str) -> None:
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir()


def opennmt() -> None:
    if not known("opennmt.train"):
        fresh_folder("opennmt")
        corpus = {"path_src": "train.en.bpe", "path_tgt": "train.de.bpe"}
        Path("opennmt.json").write_text(json.dumps({"data": {"corpus_1": corpus}}))
        run(f"onmt_build_vocab {OPENNMT} -n_sample -1", "last.log")
        train("opennmt", f"onmt_train {OPENNMT} {OPENNMT_TRAINING}", r"/ *(\d+) tok/s", start_up=10)
    saved = sorted(Path("opennmt").glob("model_step_*.pt"), key=lambda path: path.stat().st_mtime)
    whole = [path for path in saved if path.stat().st_size > 0.99 * saved[0].stat().st_size]
    options = "-batch_size 64 -length_penalty avg -output {output} -beam_size {beam} -src {source}"
    time_decoder("opennmt", f"onmt_translate -model {whole[-1]} {options}", "en.bpe")


def write_marian_shortlist() -> None:
    """p(target | source) from eflomal's links."""
    run("eflomal-align --overwrite -m 2 -s train.en.bpe -t train.de.bpe -f train.links", "last.log")
    pairs: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    for source, target, links in zip(
        *map(lines, ("train.en.bpe", "train.de.bpe", "train.links")), strict=True
    ):
        for i, j in re.findall(r"(\d+)-(\d+)", links):
            pairs[source.split()[int(i)], target.split()[int(j)]] += 1
            totals[source.split()[int(i)]] += 1
    with open("marian/lex.s2t", "w", encoding="utf-8") as file:
        for (source, target), count in pairs.items():
            print(target, source, count / totals[source], file=file)


def marian() -> None:
    if not known("marian.train"):
        fresh_folder("marian")
        write_marian_shortlist()
        train("marian", f"pymarian train {MARIAN} {MARIAN_TRAINING}", r"([\d.]+) words/s")
    plain = f"{MARIAN_DECODING} --models marian/model.npz"
    shortlist = "--shortlist marian/lex.s2t 100 100"
    time_decoder("marian", plain, "en.bpe")
    time_decoder("marian-shortlist", f"{plain} {shortlist}", "en.bpe")
    time_decoder("marian-packed8", f"{plain} {shortlist} --optimize --gemm-type packed8", "en.bpe")
    try:
        run("pymarian convert -f marian/model.npz -t marian/int8.bin --gemm-type intgemm8", "last.log")
        time_decoder("marian-intgemm8", f"{MARIAN_DECODING} --models marian/int8.bin {shortlist}", "en.bpe")
    except Failed as failure:
        record("marian-intgemm8.failure", {"cause": str(failure)})


if __name__ == "__main__":
    if not known("peers.versions"):
        cut_into_subwords()
        record("peers.versions", {name: version(name) for name in ("OpenNMT-py", "pymarian")})
    marian()
    opennmt()
