#!/usr/bin/env bash
# Reading a million samples of 17 frames, beside Linux perf on the same samples, and jq.
# Successive samples have unrelated stacks, the worst case for the format.
# Times are CPU seconds, the median of three; perf and jq run once.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$root/build/bin/sonde
program=$root/build/bench/many_stacks
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work XDG_CACHE_HOME=$work/cache

# measure RUNS COMMAND...: prints "SECONDS MIB".
measure() {
    local runs=$1 TIMEFORMAT='%3U %3S'
    shift
    for ((run = 0; run < runs; run++)); do
        { time /usr/bin/time -o memory -f %M "$@" >/dev/null 2>errors; } 2>seconds ||
            { cat errors >&2 && return 1; }
        echo "$(<seconds) $(<memory)"
    done | awk '{ printf "%.3f %.0f\n", $1 + $2, $3 / 1024 }' | sort -g | sed -n "$((runs / 2 + 1))p"
}

layout='%-34s %8s %6s   %-14s %8s %6s %8s %7s\n'

# compare TITLE OTHER_NAME "SECONDS MIB" SONDE_ARGUMENT...
compare() {
    local title=$1 other=$2 theirs=$3 ours
    shift 3
    ours=$(measure 3 "$sonde" "$@" --elf "$program")
    echo "$ours $theirs" | awk -v layout="$layout" -v title="$title" -v other="$other" '{
        printf layout, title, $1, $2, other, $3, $4, sprintf("%.1f", $3 / $1), sprintf("%.1f", $4 / $2)
    }'
}

# shellcheck disable=SC2059 # the layout is shared with awk
printf "$layout" sonde seconds MiB beside seconds MiB "x faster" "x less"
for stacks in 500000 650; do
    "$program" 1000000 $stacks >samples.sonde
    "$sonde" export samples.sonde --elf "$program" --to perf -o perf.data
    theirs=$(measure 1 perf report --stdio -i perf.data)
    compare "report, $stacks stacks" "perf report" "$theirs" report samples.sonde
    compare "report --tree, $stacks stacks" "perf report" "$theirs" report samples.sonde --tree
done
theirs=$(measure 1 perf report --stdio --no-children -g none -i perf.data)
compare "report, 650 stacks" "its flat mode" "$theirs" report samples.sonde

theirs=$(measure 1 perf script -i perf.data)
compare script "perf script" "$theirs" script samples.sonde
compare "export --to json" "perf script" "$theirs" export samples.sonde --to json

"$sonde" export samples.sonde --to json -o samples.json
theirs=$(measure 1 jq '.events | length' samples.json)
compare "report, from the JSON dump" jq "$theirs" report samples.json

"$program" 10000000 650 >long.sonde
theirs=$(measure 3 "$sonde" report long.sonde --elf "$program")
compare "report, 1 million samples" "10 million" "$theirs" report samples.sonde
