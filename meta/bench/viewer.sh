#!/usr/bin/env bash
# The page with a million samples: its size, and how soon it opens and answers, beside speedscope.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$root/build/bin/sonde
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# profile STACKS: a million samples, jittered around 1 kHz, in speedscope's format. Each has one of
# STACKS paths, 16 calls deep, through 2,000 functions that each call 6 others.
profile() {
    awk -v stacks="$1" 'BEGIN {
        srand(1); samples = 1000000; functions = 2000; callees = 6
        for (i = 0; i < functions * callees; i++)
            callee[i] = i < callees ? i + 1 : int(rand() * functions)
        for (s = 0; s < stacks; s++) {
            path[s] = at = 0
            for (depth = 1; depth < 16; depth++)
                path[s] = path[s] "," (at = callee[at * callees + int(rand() * callees)])
        }
        printf "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
        printf "\"name\":\"bench\",\"shared\":{\"frames\":["
        for (i = 0; i < functions; i++)
            printf "%s{\"name\":\"function_%d\"}", i ? "," : "", i
        printf "]},\"profiles\":[{\"type\":\"sampled\",\"name\":\"bench\",\"unit\":\"nanoseconds\","
        printf "\"startValue\":0,\"endValue\":1e12,\"samples\":["
        for (i = 0; i < samples; i++)
            printf "%s[%s]", i ? "," : "", path[i % 2 ? int(rand() * stacks) : i / 2 % stacks]
        printf "],\"weights\":["
        for (i = 0; i < samples; i++)
            printf "%s%d", i ? "," : "", 500000 + rand() * 1000000
        print "]}]}"
    }'
}

row() {
    printf '%8s %6s %7s %7s %7s %9s %7s %11s\n' "$@"
}

echo "The page with 1,000,000 samples in Chromium, without a GPU (ms; medians of 5, speedscope once)"
row "" page "" select zoom zoom zoom speedscope
row stacks MB opens range chart timeline flame opens
for stacks in 650 500000; do
    profile $stacks >"$work/profile.json"
    "$sonde" view "$work/profile.json" -o - >"$work/page.html"
    duration=$("$sonde" info "$work/profile.json" --json | jq .duration_ns)
    read -ra times < <(node "$root/tests/viewer/measure.js" "$work/page.html" "$work/profile.json" \
        "$duration")
    row $stacks "$(wc -c <"$work/page.html" | awk '{ printf "%.1f", $1 / 1e6 }')" "${times[@]}"
done
row target 15 2000 100 100 100 100 ""
