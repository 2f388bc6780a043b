#!/bin/sh
# A seed for the reader of packs: one sample, and a listing that names it.
set -eu
echo '00001000 T main' >"$1/app.nm"
echo '{"events": [{"type": "sample", "pid": 1, "tid": 1, "timestamp": 1, "stack": [4096]}]}' |
    "$(dirname "$0")/../../build/bin/sonde" pack - --elf "$1/app.nm" -o "$1/pack"
rm "$1/app.nm"
