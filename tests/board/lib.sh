# shellcheck shell=bash disable=SC2034
# Running the busy kernel on a CPU of about 31 MHz.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

BOARD=$ROOT/build/tests/board
QEMU=(timeout 120 qemu-system-arm -M mps2-an385 -nic none -display none -no-reboot -semihosting
    -icount 'shift=5,sleep=off')

# counts FILE: samples, switches and lost events.
counts() {
    sonde info "$1" --json 2>/dev/null | jq -r '"\(.events.sample) \(.events.context_switch) \(.lost)"'
}

# await COMMAND...
await() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.05
    done
    fail "waited in vain for: $*"
}
