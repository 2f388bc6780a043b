# shellcheck shell=bash
# What the tests of report, diff and check share.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

WORKLOADS=$ROOT/build/tests/workloads/x86_64
export LC_ALL=C
unset COLUMNS NO_COLOR

# record NAME [OPTION]... -- WORKLOAD [ARG]...: writes NAME.sonde.
record() {
    local options=(-o "$1.sonde")
    shift
    while [ "$1" != -- ]; do
        options+=("$1")
        shift
    done
    sonde record --timeout 200 "${options[@]}" -- "$WORKLOADS/$2" "${@:3}"
}

# ask FILTER COMMAND [ARG]...: what the jq filter makes of the command's JSON, whatever its status.
ask() {
    sonde "${@:2}" --json >answer.json || [ $? = 1 ]
    jq -cr "$1" answer.json
}

chunk_offsets() {
    grep -abo $'\x89SONDE' "$1" | cut -d : -f 1
}

# first_chunks COUNT FILE: the recording as a full disk leaves it, cut between two chunks.
first_chunks() {
    head -c "$(chunk_offsets "$2" | sed -n "$(($1 + 1))p")" "$2"
}

# first_row FILE HEADING: the line under the first that matches.
first_row() {
    grep -E -m 1 -A 1 -- "$2" "$1" | tail -n 1
}
