# shellcheck shell=bash
# Running the example kernels, and reading their splits.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

declare -A BOARDS=(
    [i386]='qemu-system-i386 -bios qboot.rom -m 16 -device isa-debug-exit,iobase=0xf4'
    [aarch64]='qemu-system-aarch64 -M virt -cpu cortex-a53 -m 16'
    [cortex-m3]='qemu-system-arm -M mps2-an385'
    [riscv64]='qemu-system-riscv64 -M virt -bios none -m 16'
)

# boot BOARD KERNEL [QEMU OPTION]...: prints its console. No `sonde` takes part.
boot() {
    local status=0
    # shellcheck disable=SC2086 # a list of words
    timeout 120 ${BOARDS[$1]} -nic none -display none -serial stdio -no-reboot \
        -icount shift=0,sleep=off -kernel "${@:2}" || status=$?
    expect_between $status 0 1 # isa-debug-exit cannot give 0
}

# record STATUS BOARD KERNEL: into ./recording.sonde.
record() {
    # shellcheck disable=SC2086 # a list of words
    expect_status "$1" sonde record --timeout 100 --elf "$3" -o recording.sonde -- ${BOARDS[$2]} -nic none -kernel "$3"
}

# expect_share FOLDED STACK PERCENT: of all samples, within 2 points. Kernel marks are ignored.
expect_share() {
    local share
    share=$(sed 's/_\[k\]//g' "$1" | awk -v stack="$2" '
        { all += $NF; if ($1 == stack) found += $NF } END { print 100 * found / all }')
    (expect_between "$share" $(($3 - 2)) $(($3 + 2))) || fail "for $2 in"$'\n'"$(cat "$1")"
}
