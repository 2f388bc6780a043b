# shellcheck shell=bash
# What the tests of `sonde trace` share.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

KERNELS=$ROOT/build/tests/tracer

# qemu_for CPU
qemu_for() {
    case $1 in
    x86_64 | i386) echo "qemu-system-$1" ;;
    riscv*) echo "qemu-system-$1 -M virt -bios none" ;;
    aarch64) echo qemu-system-aarch64 -M virt -cpu cortex-a53 ;;
    arm | thumb) echo qemu-system-arm -M virt -cpu cortex-a15 ;;
    cortex-m) echo qemu-system-arm -M mps2-an385 ;;
    esac
}

# trace_until_done NAME CPU KERNEL OPTION...: writes NAME.sonde.
trace_until_done() {
    local name=$1 cpu=$2 kernel=$3
    shift 3
    # shellcheck disable=SC2046 # a list of words
    expect_status 0 sonde trace -o "$name.sonde" "$@" --timeout 120 --expect 'done ' -- \
        $(qemu_for "$cpu") -nic none -kernel "$kernel"
}

# trace_tasks KIND CPU [OPTION]...: writes KIND.sonde.
trace_tasks() {
    local kernel=$KERNELS/$1-$2.elf
    trace_until_done "$1" "$2" "$kernel" --elf "$kernel" "${@:3}"
}

# folded FILE [OPTION]...
folded() {
    sonde export "$@" --to folded | sed 's/_\[k\]//g'
}
