#!/usr/bin/env bash
# sonde report beside perf report, on the same million samples; and how it scales to ten million.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$root/build/bin/sonde
workload=$root/build/bench/many_stacks
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PERF_CONFIG=/dev/null
PERF_SECONDS=600

# cost RUNS COMMAND...: the least CPU seconds of those runs, and the peak MiB.
cost() {
    local run
    for ((run = 0; run < $1; run++)); do
        env time -q -f '%U %S %M' -o /dev/fd/3 "${@:2}" 3>&1 >/dev/null 2>errors ||
            echo "  ${2##*/} ended early, with status $?: its figures are lower bounds" >&2
    done | awk '{ print $1 + $2, $3 / 1024 }' | sort -n | head -n 1
}

report() {
    cost 3 "$sonde" report --elf "$workload" "$@"
}

perf_report() {
    cost 1 timeout $PERF_SECONDS perf report --stdio -i perf.data "$@"
}

# row STACKS NAME OURS THEIRS TARGET
row() {
    echo "$3 $4" | awk -v stacks="$1" -v name="$2" -v target="$5" '{
        printf "%7s  %-20s %6.2f %5.0f %7.2f %5.0f %7.1f %7.1f  %s\n", stacks, name, $1, $2, $3, $4,
            $3 / $1, $4 / $2, target }'
}

echo "Reports on 1,000,000 samples, 16 calls deep (CPU seconds and peak MiB)"
echo " stacks                         sonde   MiB    perf   MiB  faster smaller  target"
for stacks in 650 500000; do
    "$workload" 1000000 $stacks >samples.sonde
    "$sonde" export samples.sonde --elf "$workload" --to perf -o perf.data
    flat=$(report samples.sonde)
    theirs=$(perf_report)
    row $stacks report "$flat" "$theirs" "20, 10"
    row $stacks "report --tree" "$(report samples.sonde --tree)" "$theirs" "20, 10"
    [ $stacks != 650 ] ||
        row $stacks "against perf's flat" "$flat" "$(perf_report --no-children -g none)" 3
done

"$workload" 1000000 650 >samples.sonde
"$workload" 10000000 650 >more.sonde
echo "$(report samples.sonde) $(report more.sonde)" | awk '{
    printf "Ten times the samples: %.1f times the time (target 11), and %.0f MiB against %.0f.\n",
        $3 / $1, $4, $2 }'
