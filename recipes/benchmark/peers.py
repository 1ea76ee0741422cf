"""Train and time OpenNMT-py, Marian and CTranslate2. Runs in their environment, in the benchmark's folder."""

import json
import os
import re
import shlex
import shutil
import statistics
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import sentencepiece
from measure import THREADS, TRAINING_SECONDS, Failed, known, record, run, time_calls, time_decoder

HERE = Path(__file__).parent
PEERS = os.environ.get("PEERS", "marian marian-tuned opennmt ctranslate2").split()

OPENNMT = """-save_data opennmt/data -src_vocab opennmt/vocab -share_vocab -overwrite -config opennmt.json"""
OPENNMT_TRAINING = """
    -encoder_type brnn -decoder_type rnn -rnn_type GRU -enc_layers 1 -dec_layers 1 -global_attention mlp
    -word_vec_size 256 -hidden_size 512 -share_embeddings -dropout 0.1 -label_smoothing 0.1
    -optim adam -learning_rate 0.002 -max_grad_norm 5 -seed 1 -train_steps 100000
    -batch_type tokens -batch_size 2048 -normalization tokens -bucket_size 32768 -num_workers 0
    -save_model opennmt/model -save_checkpoint_steps 20 -keep_checkpoint 2 -report_every 20"""
# CTranslate2 runs no recurrent model, so it gets Transformer-Tiny (Wu et al. 2021).
TRANSFORMER_TRAINING = """
    -encoder_type transformer -decoder_type transformer -self_attn_type scaled-dot -position_encoding
    -enc_layers 4 -dec_layers 4 -heads 4 -hidden_size 128 -word_vec_size 128 -transformer_ff 256
    -share_embeddings -share_decoder_embeddings -dropout 0 -attention_dropout 0 -label_smoothing 0.1
    -param_init 0 -param_init_glorot -optim adam -adam_beta2 0.98 -decay_method noam -learning_rate 0.6
    -warmup_steps 300 -max_grad_norm 1 -seed 1 -train_steps 100000
    -batch_type tokens -batch_size 1024 -normalization tokens -bucket_size 32768 -num_workers 0
    -save_model transformer/model -save_checkpoint_steps 20 -keep_checkpoint 2 -report_every 20"""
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


def train_in_opennmt(name: str, settings: str) -> Path:
    """Returns the last checkpoint that is whole."""
    if not known(f"{name}.train"):
        fresh_folder(name)
        Path("opennmt").mkdir(exist_ok=True)
        corpus = {"path_src": "train.en.bpe", "path_tgt": "train.de.bpe"}
        Path("opennmt.json").write_text(json.dumps({"data": {"corpus_1": corpus}}))
        run(f"onmt_build_vocab {OPENNMT} -n_sample -1", "last.log")
        train(name, f"onmt_train {OPENNMT} {settings}", r"/ *(\d+) tok/s", start_up=10)
    saved = sorted(Path(name).glob("model_step_*.pt"), key=lambda path: path.stat().st_mtime)
    return [path for path in saved if path.stat().st_size > 0.99 * saved[0].stat().st_size][-1]


def opennmt() -> None:
    model = train_in_opennmt("opennmt", OPENNMT_TRAINING)
    options = "-batch_size 64 -length_penalty avg -output {output} -beam_size {beam} -src {source}"
    time_decoder("opennmt", f"onmt_translate -model {model} {options}", "en.bpe")


def ctranslate2() -> None:
    model = train_in_opennmt("transformer", TRANSFORMER_TRAINING)
    options = "--output_dir ctranslate2 --quantization int8 --unsafe_deserialization --force"
    run(f"ct2-opennmt-py-converter --model_path {model} {options}", "last.log")
    limits = " ".join(
        f"{name}=AVX2" for name in ("CT2_FORCE_CPU_ISA", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
    )
    features = Path("/proc/cpuinfo").read_text().split()
    beyond_avx2 = {"avx512f", "avx_vnni"} & set(features)
    for name, variables in {
        "ctranslate2": "",
        **({"ctranslate2-avx2": limits} if beyond_avx2 else {}),
    }.items():
        command = f"env {variables} python {shlex.quote(str(HERE / 'ct2.py'))}"
        time_decoder(name, command + " {beam} {source} > {output}", "en")
        time_calls(name, f"{command} call test.en")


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
        train("marian", f"pymarian train {MARIAN} {MARIAN_TRAINING}", r"([\d.]+) words/s")
    plain = f"{MARIAN_DECODING} --models marian/model.npz"
    time_decoder("marian", plain, "en.bpe")
    if "marian-tuned" not in PEERS:
        return
    shortlist = "--shortlist marian/lex.s2t 100 100"
    if not known("marian-packed8.one"):
        write_marian_shortlist()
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
        record("peers.versions", {name: version(name) for name in ("OpenNMT-py", "pymarian", "ctranslate2")})
    for peer in (marian, opennmt, ctranslate2):
        if peer.__name__ in PEERS:
            peer()
