#!/usr/bin/env bash
# Train on Multi30k and score test2016. FOLDER holds the corpus's tok/ and raw/; without it they are downloaded.
#
#     [SRC=en] [TGT=de] [FORM=tok|raw] [TIME=10m] [SEED=1] [TRAIN=FLAGS] [WORK=...] bash recipes/multi30k.sh [FOLDER]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

src=${SRC:-en} tgt=${TGT:-de} form=${FORM:-tok} time=${TIME:-10m} seed=${SEED:-1}
work=${WORK:-work/multi30k-$form-$src-$tgt}
model=$work/model-$time-seed$seed
case $form in
    tok) tokenize=none ;;
    raw) tokenize=13a ;;
    *) fail "FORM must be tok or raw, not $form" ;;
esac
use_rnnmt

copy_multi30k "${1:-}" "$form" "$work" "$src" "$tgt"
rnnmt preprocess "$work/train.$src" "$work/train.$tgt" --valid "$work/valid.$src" "$work/valid.$tgt" --data "$work/prepared"
train_with --data "$work/prepared" --model "$model" --time "$time" --seed "$seed"
into "$model.test.$tgt" rnnmt translate --model "$model" "$work/test.$src"
rnnmt score "$model.test.$tgt" "$work/test.$tgt" --tokenize "$tokenize" --width 2
