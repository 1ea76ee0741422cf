#!/usr/bin/env bash
# The classic pipeline, one plain file for each step. FOLDER holds raw train, valid and test files that end in
# the language codes, or Multi30k; without it, the built-in corpus is used.
#
#     [SRC=en] [TGT=de] [TIME=1m] [VOCAB=6000] [WORK=work/classic] bash recipes/classic.sh [FOLDER]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

src=${SRC:-en} tgt=${TGT:-de} work=${WORK:-work/classic}
use_rnnmt
if [ $# -eq 0 ]; then built_in_corpus "$work"; else copy_multi30k "$1" raw "$work" "$src" "$tgt"; fi
cd "$work"

say "Tokenise"
for language in "$src" "$tgt"; do
    for part in train valid test; do
        into "$part.tok.$language" rnnmt tokenize --lang "$language" "$part.$language"
    done
done

say "Learn and apply BPE"
rnnmt bpe learn --vocab-size "${VOCAB:-6000}" --output codes "train.tok.$src" "train.tok.$tgt"
for language in "$src" "$tgt"; do
    for part in train valid test; do
        into "$part.bpe.$language" rnnmt bpe apply codes "$part.tok.$language"
    done
done

say "Train"
rnnmt preprocess "train.bpe.$src" "train.bpe.$tgt" --valid "valid.bpe.$src" "valid.bpe.$tgt" --subword word
rnnmt train --time "${TIME:-1m}"

say "Decode into an n-best list, and take each sentence's first entry"
into output.nbest rnnmt translate --model model --beam 5 --nbest 5 "test.bpe.$src"
head -n 5 output.nbest
# shellcheck disable=SC2016 # the dollars are awk's
into output.bpe awk -F ' [|][|][|] ' '!seen[$1]++ { gsub(/&#124;/, "|", $2); print $2 }' output.nbest

say "Undo BPE and detokenise"
into output.tok rnnmt bpe undo output.bpe
into "output.$tgt" rnnmt detokenize --lang "$tgt" output.tok
head -n 3 "output.$tgt"

say "BLEU, with the usual brevity penalty and with the textbook's"
rnnmt score "output.$tgt" "test.$tgt" --width 2
rnnmt score "output.$tgt" "test.$tgt" --width 2 --brevity linear
