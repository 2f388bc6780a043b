# shellcheck shell=bash disable=SC2034
# What the tests that drive the fragile kernel share.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# use_kernel NAME CPU: sets $kernel, and $qemu to the command that boots it.
use_kernel() {
    kernel=$KERNELS/$1-$2.elf
    case $2 in
    x86_64 | i386) qemu=("qemu-system-$2" -bios qboot.rom -m 16 -device 'isa-debug-exit,iobase=0xf4') ;;
    riscv64) qemu=(qemu-system-riscv64 -M virt -bios none -m 16) ;;
    aarch64) qemu=(qemu-system-aarch64 -M virt -cpu cortex-a53 -m 16 -semihosting) ;;
    cortex-m) qemu=(qemu-system-arm -M mps2-an385 -semihosting) ;;
    esac
    qemu+=(-nic none -kernel "$kernel")
}

# marked WORD: the place in the kernel's source that has this word in a comment.
marked() {
    echo "fragile.c:$(grep -n "/\* $1 \*/" "$ROOT/tests/machine/kernels/fragile.c" | cut -d: -f1)"
}

# expect_death COMMAND WORD ENDING CAUSE [ARG]...: has the kernel obey WORD under that sonde command.
expect_death() {
    local function=planted_fault mark=FAULT status=125 limit=200
    case $2 in
    panic | exit | away) function=planted_panic mark=PANIC ;;
    hang) function=planted_loop mark=HANG status=124 limit=${HANG_SECONDS:-4} ;;
    esac
    expect_status $status sonde "$1" --elf "$kernel" -o dead.sonde --timeout "$limit" \
        --expect 'ready> ' --send "$2" --expect 'ready> ' -- "${qemu[@]}" "${@:5}" </dev/null
    cat stdout stderr | head -n 24 >screen
    expect_match screen "$function +\(?kernels/$(marked $mark)\b"
    expect_match screen "$4"
    expect_equal "$(sonde report dead.sonde --crash --json | jq -r .ending)" "$3"
    sonde report dead.sonde --crash >again
    expect_match again "$function +\(?kernels/$(marked $mark)\b"
}

# The functions of the first CPU's backtrace, outermost first.
backtrace() {
    sonde report "${1:-dead.sonde}" --crash --json |
        jq -r '[.stacks[] | select(.of == "cpu")][0].frames | map(.function) | reverse | join(";")'
}

STEPS=(--expect 'ready> ' --start --send work --expect 'done')
# Holds the guest back, or on a busy host all of that work may fall between two of attach's samples.
SLOWED=(-icount 'shift=1,align=on')

# A Makefile that asks QEMU a question, builds the kernel, and runs it from another folder.
write_makefile() {
    mkdir sub
    printf '%s\n' "HELP := \$(shell ${qemu[0]} -help)" 'qemu: sub/kernel.elf' \
        $'\t@'"cd sub && ${qemu[*]:0:${#qemu[@]}-1} kernel.elf -nographic" $'\t@echo cleaned up' \
        'sub/kernel.elf:' $'\t@'"cp $kernel \$@" >Makefile
}

# write_script LINE...
write_script() {
    printf '%s\n' '#!/bin/sh' "$@" >run.sh
    chmod +x run.sh
}
