#!/usr/bin/env bash
# The page with a million samples: its size, and how soon it opens and answers, beside speedscope.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$root/build/bin/sonde
generator=$root/build/bench/many_stacks
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

row() {
    printf '%8s %6s %7s %7s %7s %9s %7s %10s %7s %9s %7s %11s\n' "$@"
}

echo "The page with 1,000,000 samples in Chromium, without a GPU (ms; medians of 5, speedscope once)"
row "" page "" select select select select select pick zoom zoom speedscope
row stacks MB opens range chart inverted source functions tracks timeline flame opens
for stacks in 650 500000; do
    "$generator" 1000000 $stacks >"$work/many.sonde"
    "$sonde" view "$work/many.sonde" --elf "$generator" -o - >"$work/page.html"
    "$sonde" export "$work/many.sonde" --elf "$generator" --to speedscope \
        -o "$work/many.speedscope.json"
    duration=$("$sonde" info "$work/many.sonde" --json | jq .duration_ns)
    read -ra times < <(node "$root/tests/viewer/measure.js" "$work/page.html" "$duration" \
        "$work/many.speedscope.json")
    row $stacks "$(wc -c <"$work/page.html" | awk '{ printf "%.1f", $1 / 1e6 }')" "${times[@]}"
done
row target 15 2000 100 100 100 100 100 100 100 100 ""
