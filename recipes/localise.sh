#!/usr/bin/env bash
# From a folder of translations to a filled catalogue and a list for review. CORPUS is anything that
# `preprocess --corpus` takes, and FILE a .po, .pot or XLIFF file, which is left as it is. Without them, a small
# built-in example is used. Run it again to resume.
#
#     [SRC=en] [TGT=de] [TIME=5m] [GLOSSARY=terms.tsv] [WORK=...] bash recipes/localise.sh [CORPUS FILE]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

[ $# -eq 0 ] || [ $# -eq 2 ] || fail "give a corpus and a file to translate, or nothing for the built-in example"
use_rnnmt

if [ $# -eq 0 ]; then
    work=${WORK:-work/localise} time=${TIME:-30s}
    say "The built-in example is synthetic, from a small grammar"
    python "$ROOT/examples/toy_catalogues.py" "$work"
    set -- "$work/locale" "$work/messages.pot"
else
    for path in "$@"; do [ -e "$path" ] || fail "there is no $path"; done
    work=${WORK:-work/localise-$({ echo "${SRC:-} ${TGT:-}" && find "$1" -type f -exec cksum {} + | sort; } | cksum | cut -d ' ' -f 1)}
    time=${TIME:-5m}
fi
name=$(basename "$2")
case $name in *.pot) name=${name%t} ;; esac
mkdir -p "$work/filled"

say "Training on $1 for $time"
rnnmt preprocess --corpus "$1" --data "$work/prepared" ${SRC:+--src-lang "$SRC"} ${TGT:+--tgt-lang "$TGT"}
rnnmt train --data "$work/prepared" --model "$work/model" --time "$time"

say "Filling in $2"
rnnmt translate "$2" --model "$work/model" --memory "$1" ${GLOSSARY:+--glossary "$GLOSSARY"} \
    --output "$work/filled/$name" --report "$work/report.jsonl"
into "$work/review.txt" python "$ROOT/recipes/studies/review_list.py" "$work/report.jsonl"
head -n 12 "$work/review.txt"

say "The translation is $work/filled/$name. $work/review.txt has the entries to check first"
