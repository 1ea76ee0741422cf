#!/usr/bin/env bash
# Run the conformance tests on the C code under the address and undefined-behaviour sanitizers, with the vector
# width of AVX-512, and for NEON under an emulator. On Debian or Ubuntu the last needs
# `apt-get install gcc-aarch64-linux-gnu qemu-user`.
#
#     [WORK=work/check-native] bash recipes/check-native.sh [sanitizers] [wide] [neon]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

use_rnnmt '[dev]'
cd "$ROOT"
work=${WORK:-work/check-native} native=rnnmt/backends/native
mkdir -p "$work"
[ $# -gt 0 ] || set -- sanitizers wide neon

# check NAME RUNNER COMPILER FLAG...
check() {
    local name=$1 runner=$2 tool
    shift 2
    for tool in $runner "$1"; do command -v "$tool" >/dev/null || fail "$name needs $tool"; done
    say "$name"
    "$@" -fno-math-errno -fno-strict-aliasing -I "$native" -o "$work/$name" tests/backends/native_driver.c \
        "$native"/{dispatch,generic,avx2,avxvnni,avx512,neon}.c -lm
    RNNMT_DRIVER="$runner $(printf %q "$work/$name")" python -m pytest -q -k native \
        tests/backends/test_conformance.py tests/backends/test_native.py
}

sanitize=(-O1 -g "-fsanitize=address,undefined" -fno-sanitize-recover=all)
for name in "$@"; do
    case $name in
        sanitizers) check sanitizers "" cc "${sanitize[@]}" ;;
        wide) check wide "" cc "${sanitize[@]}" -DGENERIC_WIDTH=16 -Wno-psabi ;;
        neon) check neon qemu-aarch64 aarch64-linux-gnu-gcc -O3 -static ;;
        *) fail "unknown check $name: there are sanitizers, wide and neon" ;;
    esac
done
