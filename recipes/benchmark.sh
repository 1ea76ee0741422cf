#!/usr/bin/env bash
# Time rnnmt beside Marian, OpenNMT-py and CTranslate2 on tokenised Multi30k, English to German, with two
# threads. It needs Linux and an idle machine for about two hours; run it again to resume.
# FOLDER is as for multi30k.sh.
#
#     [TRAINING_SECONDS=600] [COUNT=5000] [REPEATS=3] [PEERS='marian marian-tuned opennmt ctranslate2'] \
#         [WORK=work/benchmark] bash recipes/benchmark.sh [FOLDER]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

export TRAINING_SECONDS=${TRAINING_SECONDS:-600}
count=${COUNT:-5000}
work=${WORK:-work/benchmark}
[ "$(uname -s)" = Linux ] || fail "the peers have builds for Linux only"
use_rnnmt
python -m compileall -q "$ROOT/rnnmt" # as an install that is not editable would

peers=${PEERS_VENV:-$work/peers-venv}
if [ -z "${PEERS_VENV:-}" ]; then
    NEWEST_PYTHON=12 # pyonmttok has no build for a later one
    environment "$peers" libraries torch==2.13.0 'numpy<2' sentencepiece sacrebleu pyyaml configargparse ctranslate2 \
        tensorboard flask waitress pyonmttok rapidfuzz pyahocorasick fasttext-wheel spacy six pymarian eflomal
    environment "$peers" opennmt --no-deps OpenNMT-py==3.5.1 # it pins an old torch, but runs on this one
fi
peers=$(cd "$peers" && pwd)

work=$work/$TRAINING_SECONDS-seconds-$count-lines
copy_multi30k "${1:-}" tok "$work" en de
cd "$work"
into many.en head -n "$count" train.en
into one.en head -n 1 train.en

say "The peers"
PATH=$peers/bin:$PATH python "$ROOT/recipes/benchmark/peers.py"
say "rnnmt"
python "$ROOT/recipes/benchmark/ours.py"
say "Results"
into table.md env PYTHONPATH="$ROOT/recipes/studies" python "$ROOT/recipes/benchmark/table.py"
cat table.md
