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

# Prints the median CPU time of three runs, and that run's most memory in MB.
measure() {
    for _ in 1 2 3; do
        /usr/bin/time -o usage -f '%U %S %M' "$@" </dev/null >/dev/null 2>&1
        awk '{ print $1 + $2, $3 / 1024 }' usage
    done | sort -g | sed -n 2p
}

# row TITLE TARGET ALONE TRACED
row() {
    echo "$3 $4 $(wc -c <run.sonde)" | awk -v title="$1" -v target="$2" '{
        printf "%-26s %6.2f s %6.2f s %6.2f %6s %+6.0f MB %5.1f MB\n", title, $1, $3, $3 / $1, target, $4 - $2, $5 / 1e6 }'
}

# program TITLE PROGRAM FILE ARGUMENT...: on the reference kernel.
program() {
    row "$1" 1.25 "$(measure "$sonde" boot --add "$2" --add "$3" -c "${2##*/} ${*:4}")" \
        "$(measure "$sonde" trace -o run.sonde --add "$3" -- "$2" "${@:4}")"
}

printf '%-26s %8s %8s %6s %6s %9s %8s\n' 'median of 3' alone traced ratio target memory file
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
row 'Linux boot, 200 forks' 1.6 \
    "$(measure timeout 900 "${LINUX[@]}" -icount shift=0,sleep=off -append "$arguments")" \
    "$(measure "$sonde" trace -o run.sonde --elf kallsyms --elf init --timeout 900 -- "${LINUX[@]}" -append "$arguments")"
