#!/usr/bin/env bash
# The CPU time of `sonde trace`, with QEMU's, against that of the same run under -icount alone.
set -euo pipefail
export LC_ALL=C
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
sonde=$ROOT/build/bin/sonde
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache
# shellcheck source=tests/tracer/linux.sh
. "$ROOT/tests/tracer/linux.sh"

# Prints a command's CPU time, and its most memory in MB.
measure() {
    /usr/bin/time -o usage -f '%U %S %M' "$@" </dev/null >/dev/null 2>&1
    awk '{ print $1 + $2, $3 / 1024 }' usage
}

# row TITLE TARGET: runs ${alone[@]} and ${traced[@]} in turns, since the host's speed drifts.
row() {
    for _ in 1 2 3 4 5; do
        measure "${alone[@]}" >pair
        measure "${traced[@]}" >>pair
        xargs <pair | awk '{ print $3 / $1, $0 }'
    done | sort -g >pairs
    awk -v title="$1" -v target="$2" -v size="$(wc -c <run.sonde)" '
        NR == 3 { ratio = $1; alone = $2; traced = $4; memory = $5 - $3 }
        END { printf "%-26s %6.2f s %6.2f s %6.2f %6.2f %6s %+6.0f MB %5.1f MB\n",
              title, alone, traced, ratio, $1, target, memory, size / 1e6 }' pairs
}

# program TITLE PROGRAM FILE ARGUMENT...: on the reference kernel.
program() {
    alone=("$sonde" boot --add "$2" --add "$3" -c "${2##*/} ${*:4}")
    traced=("$sonde" trace -o run.sonde --add "$3" -- "$2" "${@:4}")
    row "$1" 1.25
}

printf '%-26s %8s %8s %6s %6s %6s %9s %8s\n' 'median of 5 pairs' alone traced ratio worst target memory file
cat >sieve.lua <<'END'
for _ = 1, 8 do
    local composite = {}
    for n = 2, 300000 do
        if not composite[n] then for multiple = 2 * n, 300000, n do composite[multiple] = true end end
    end
end
END
cat "$ROOT"/toolchain/*/*.c "$ROOT"/toolchain/*/*/*.c >text
program 'xz' "$(command -v xz)" text -T1 -c text
program 'Lua' "$(command -v lua5.4)" sieve.lua sieve.lua
program 'nothing but short calls' "$ROOT/build/tests/tracer/workload-static" text 2000
prepare_linux
arguments="$LINUX_ARGUMENTS FORKS=200"
alone=(timeout 900 "${LINUX[@]}" -icount 'shift=0,sleep=off' -append "$arguments")
traced=("$sonde" trace -o run.sonde --elf kallsyms --elf init --timeout 900 -- "${LINUX[@]}" -append "$arguments")
row 'Linux boot, 200 forks' 1.6
