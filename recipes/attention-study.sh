#!/usr/bin/env bash
# Train several models with the same widths, data and updates, and compare them: a table, BLEU by source
# length, learning curves and heat maps. Run it again to resume.
#
#     [SRC=en] [TGT=de] [WIDTH=256] [PREPARE='--lowercase'] [TOKENIZE=13a] [TRAIN=FLAGS] [WORK=work/attention-study] \
#         bash recipes/attention-study.sh [CORPUS [EPOCHS [MODEL...]]]
#
# CORPUS is a folder of train, valid and test files that end in the language codes, or `built-in`. PREPARE holds
# flags for preprocess. The models are seq2seq, rnnencdec, rnnencdec-bi (two directions), rnnsearch, luong-dot,
# luong-general, luong-concat and default.
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

corpus=${1:-built-in} epochs=${2:-3}
src=${SRC:-en} tgt=${TGT:-de} work=${WORK:-work/attention-study}
if [ $# -gt 2 ]; then shift 2; else set -- seq2seq rnnencdec rnnsearch luong-dot default; fi
read -r -a prepare <<<"--data prepared ${PREPARE:-}"

flags_of() {
    case $1 in
        seq2seq | rnnencdec | rnnsearch | luong | default) echo "--preset $1" ;;
        rnnencdec-bi) echo "--preset rnnencdec --bidirectional" ;;
        luong-dot | luong-general | luong-concat) echo "--preset luong --attention ${1#luong-}" ;;
        *) fail "unknown model $1: the list is at the top of $0" ;;
    esac
}
for name in "$@"; do flags_of "$name" >/dev/null; done
use_rnnmt

if [ "$corpus" = built-in ]; then
    width=${WIDTH:-96}
    built_in_corpus "$work"
else
    width=${WIDTH:-256}
    copy_corpus "$corpus" "$work" "$src" "$tgt"
fi
cd "$work"
rnnmt preprocess "train.$src" "train.$tgt" --valid "valid.$src" "valid.$tgt" "${prepare[@]}"

folder=width-$width-epochs-$epochs
for name in "$@"; do
    say "$name"
    read -r -a flags <<<"$(flags_of "$name")"
    train_with --model "$folder/$name" "${flags[@]}" --embedding-size "$width" --hidden-size "$width" --epochs "$epochs"
    into "$folder/$name.out" rnnmt translate --model "$folder/$name" --plain --no-split "test.$src"
    case $name in
        seq2seq | rnnencdec*) ;;
        *) rnnmt align --model "$folder/$name" "test.$src" "$folder/$name.out" --method attention --plain \
            --plot-dir "$folder/heat-maps/$name" --plot-limit 3 >/dev/null ;;
    esac
done

say "Results, in $work/$folder: table.md, length.png, curves.png and heat-maps"
python "$ROOT/recipes/studies/attention.py" --tokenize "${TOKENIZE:-13a}" "test.$src" "test.$tgt" "$folder" "$@"
