#!/usr/bin/env bash
# Runs the tests in programs/ inside the guest, and passes on what they print.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

# run_inside PROGRAM [OPTION]...
run_inside() {
    local name=$1
    shift
    [[ $name =~ ${ONLY:-.} ]] || return 0
    sonde boot "${MACHINE[@]}" --add "$ROOT/build/tests/guest/$ARCH/$name" --add "$WORKLOADS/counts" \
        "$@" -c "cd /tmp; $name" --env "FULL=${FULL:-}" --env "COUNTS=$WORKLOADS/counts" \
        2>&1 || echo "not ok $name: status $?"
}

run_inside libc
run_inside calls
run_inside targets
run_inside permissions
run_inside stress --cpus 4
