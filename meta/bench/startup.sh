#!/usr/bin/env bash
# How long `sonde record` takes on an empty program, and how fast bytes cross the link.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$root/build/bin/sonde
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache
runs=11
megabytes=200

# measure TITLE COMMAND...: the least and the median time, after one run to warm the caches.
measure() {
    local title=$1 run start
    shift
    "$@" </dev/null >/dev/null 2>&1
    for ((run = 0; run < runs; run++)); do
        start=$EPOCHREALTIME
        "$@" </dev/null >/dev/null 2>&1
        echo "$start $EPOCHREALTIME"
    done | awk '{ print $2 - $1 }' | sort -g | awk -v title="$title" '{ times[NR] = $1 }
        END { printf "%-44s %8.3f s %8.3f s\n", title, times[1], times[(NR + 1) / 2] }'
}

send_through_cat() {
    head -c "${megabytes}000000" /dev/zero | "$sonde" boot -c cat
}

echo 'int main(void) { return 0; }' >empty.c
gcc -O2 -static empty.c -o static
gcc -O2 empty.c -o dynamic

printf '%-44s %10s %10s\n' "start-up, $runs runs (target: 0.25 s)" least median
measure 'record, empty static program' "$sonde" record -- ./static
measure 'record, empty dynamic program' "$sonde" record -- ./dynamic
measure 'boot -c true' "$sonde" boot -c true
if [ -e "$root/build/share/sonde/riscv64/kernel.elf" ]; then
    measure 'boot -c true, riscv64' "$sonde" boot --arch riscv64 -c true
fi
runs=3
measure "$megabytes MB in and out through the guest's cat" send_through_cat
