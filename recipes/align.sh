#!/usr/bin/env bash
# Train both directions, align a test set with every method, and measure each against gold links.
#
#     [SRC=en] [TGT=fr] [TIME=20m] [EFLOMAL=1] [TRAIN=FLAGS] [WORK=work/align] bash recipes/align.sh CORPUS GOLD
#
# CORPUS is a folder of raw train, valid and test files that end in the language codes. GOLD is a prefix:
# GOLD.en and GOLD.fr are tokenised text, and GOLD.gold has their links, counted from 0.
# With EFLOMAL=1, eflomal is installed from PyPI and run on the same text.
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

[ $# -eq 2 ] || fail "give a corpus folder and the prefix of the gold files"
src=${SRC:-en} tgt=${TGT:-fr} work=${WORK:-work/align}
use_rnnmt
copy_corpus "$1" "$work" "$src" "$tgt"
for ending in "$src" "$tgt" gold; do cp -f "$2.$ending" "$work/dev.$ending"; done
cd "$work"

train() {
    say "Training $1 to $2"
    rnnmt preprocess "train.$1" "train.$2" --valid "valid.$1" "valid.$2" --data "prepared-$1-$2" \
        --lowercase --pretokenize moses --src-lang "$1" --tgt-lang "$2"
    train_with --data "prepared-$1-$2" --model "model-$1-$2" --time "${TIME:-20m}"
}
train "$src" "$tgt"
train "$tgt" "$src"

measure() {
    local rate
    rate=$(rnnmt align "dev.$src" "dev.$tgt" --links "$1.links" --gold dev.gold)
    printf '%-44s %s\n' "$1" "$rate"
}

align() {
    local name=$1
    shift
    into "$name.links" rnnmt align "dev.$src" "dev.$tgt" --model "model-$src-$tgt" "$@"
    measure "$name"
}

say "Error rates"
for method in attention best; do
    align "$method.one-model" --method "$method"
    for how in best intersect union grow-diag grow-diag-final grow-diag-final-and; do
        align "$method.two-models.$how" --method "$method" --reverse-model "model-$tgt-$src" --symmetrize "$how"
    done
done

if [ -n "${EFLOMAL:-}" ]; then
    environment eflomal-venv eflomal eflomal
    for language in "$src" "$tgt"; do
        # It aligns only what it trains on, so the test pairs come first, with their words kept as they are.
        python -c 'import sys; print(*(line.lower().strip() for line in open(sys.argv[1], encoding="utf-8")), sep="\n")' \
            "dev.$language" >"eflomal.$language"
        rnnmt tokenize --lang "$language" --lowercase "train.$language" >>"eflomal.$language"
    done
    eflomal-venv/bin/eflomal-align --overwrite -s "eflomal.$src" -t "eflomal.$tgt" -f eflomal.forward -r eflomal.reverse
    for how in intersect grow-diag; do
        into "eflomal.$how.links" python "$ROOT/recipes/studies/join_links.py" "$how" "dev.$src" eflomal.forward eflomal.reverse
        measure "eflomal.$how"
    done
fi
