#!/bin/sh
# Seeds for dump_fuzz: Sonde's own, one like SerenityOS's, and one of an imported file.
set -eu
build=$(dirname "$0")/../../build
"$build/tests/reader/specimen" 8 | "$build/bin/sonde" export - --to json -o "$1/own" 2>/dev/null
grep -v -e '^"sonde"' -e '"after"' "$1/own" | sed 's/,"kernel_frames.*}/}/' >"$1/serenity"
echo 'main;read_[k] 2' | "$build/bin/sonde" export - --to json -o "$1/named"
printf '%s\n' '{"events": [{"type": "sample", "time_ns": 1.5e3, "stack": [1], "user_end": "cut",
  "user_copy": {"registers": [null, 7], "stack": "AAAA"}}], "strings": ["\ud83d\ude00"]}' >"$1/copied"
