#!/usr/bin/env bash
# Put a server on 127.0.0.1 under load, beside the command and the library on the same lines. It needs Linux.
#
#     [REQUESTS=100000] bash recipes/load.sh MODEL SOURCE
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

[ $# -eq 2 ] || fail "give a model and a file of source sentences"
use_rnnmt
python "$ROOT/recipes/benchmark/load.py" "$1" "$2" "${REQUESTS:-100000}"
