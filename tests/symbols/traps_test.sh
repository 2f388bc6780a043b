#!/usr/bin/env bash
# Stacks go on through each CPU's trap frames, and end at the task's first function.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAMS=$ROOT/tests/symbols/programs

# check STUB COMPILER ADDRESS QEMU...: every stack in the handler's work is the true one.
check() {
    local stub=$1 compiler=$2 address=$3
    shift 3
    local flags="-c -ffreestanding -fno-pic -DNEVER_RETURNS=${NEVER_RETURNS:-0} -DOTHER_STACK=${OTHER_STACK:-0}"
    # shellcheck disable=SC2086 # lists of words
    $compiler $flags ${BUILD:--O2 -g} "$PROGRAMS/trapped.c" && $compiler $flags "$PROGRAMS/trap_stubs.S"
    ld.lld --nmagic "--defsym=TEXT_ADDRESS=$address" -T "$PROGRAMS/bare.ld" trap_stubs.o trapped.o -o kernel.elf
    cp kernel.elf boot.elf
    [ "$1" != qemu-system-x86_64 ] || x86_64-linux-gnu-objcopy -O elf32-i386 boot.elf
    sonde attach --elf kernel.elf --samples 20 --timeout 100 -- \
        "$@" -nodefaults -nic none -display none -kernel boot.elf </dev/null
    sonde export kernel.sonde --to folded --function busy | sed 's/_\[k\]//g; s/ [0-9]*$//' >stacks
    expect_equal "$(cat stacks)" "kernel;${BELOW-task;middle;interrupted;}${stub:+$stub;}handle;busy"
    expect_equal "$(sonde report kernel.sonde --function busy --json | jq '.trust.broken > 0')" "${IS_BROKEN:-false}"
}

check_i386() {
    check common "x86_64-linux-gnu-gcc -m32" 0x100000 qemu-system-i386
}

check_riscv32() {
    check entry "riscv64-linux-gnu-gcc -march=rv32imac_zicsr -mabi=ilp32 -mno-relax" 0x80000000 \
        qemu-system-riscv32 -M virt -bios none
}

check_aarch64() {
    check common "aarch64-linux-gnu-gcc -mgeneral-regs-only -mstrict-align" 0x40200000 \
        qemu-system-aarch64 -M virt -cpu cortex-a53
}

check_cortex_m() {
    check "" "clang --target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=$1" 0 qemu-system-arm -M mps2-an386
}

test_i386() {
    check_i386
    NEVER_RETURNS=1 check_i386
}

test_x86_64() {
    check common x86_64-linux-gnu-gcc 0x100000 qemu-system-x86_64
    OTHER_STACK=1 check common x86_64-linux-gnu-gcc 0x100000 qemu-system-x86_64
}

test_riscv32() {
    check_riscv32
    NEVER_RETURNS=1 check_riscv32
}

test_riscv64_on_another_stack() {
    OTHER_STACK=1 check entry "riscv64-linux-gnu-gcc -mcmodel=medany -mno-relax" 0x80000000 \
        qemu-system-riscv64 -M virt -bios none
}

test_aarch64() {
    check_aarch64
    NEVER_RETURNS=1 check_aarch64
}

test_arm_in_another_mode() {
    check entry "clang --target=armv7a-none-eabi -mfloat-abi=soft" 0x40200000 qemu-system-arm -M virt -cpu cortex-a15
}

test_cortex_m_on_the_main_stack() {
    check_cortex_m soft
    check_cortex_m hard
}

test_cortex_m_on_the_process_stack() {
    OTHER_STACK=1 check_cortex_m soft
    OTHER_STACK=1 check_cortex_m hard
}

test_handlers_with_frame_pointers_and_no_call_frame_information() {
    BUILD="-O0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables"
    check_riscv32
    check_aarch64
    check_cortex_m hard
}

test_a_stub_that_keeps_its_link_in_a_register() {
    OTHER_STACK=1 check entry "clang --target=thumbv7m-none-eabi -DKEEPS_LINK_IN_REGISTER" 0 \
        qemu-system-arm -M mps2-an385
}

test_a_stub_that_drops_its_link_register_is_no_root() {
    BELOW="" IS_BROKEN=true OTHER_STACK=1 check entry "clang --target=thumbv7m-none-eabi -DDROPS_LINK" 0 \
        qemu-system-arm -M mps2-an385
}

# expect_signalled STACK OPTION...: it has all the samples in the handler's work.
expect_signalled() {
    local expected=$1
    shift
    sonde record -F 20000 -o app.sonde "$@"
    sonde export app.sonde --to folded --function busy --user | sed -E 's/ [0-9]*$//; s/^app;(.*;main;)?//' >stacks
    expect_equal "$(sed -E 's/;(__restore_rt|\[vdso\][^;]*);/;SIGNAL;/' stacks)" "$expected"
}

test_signals() {
    local whole='middle;interrupted;SIGNAL;handler;busy' compiler arch
    for compiler in musl-gcc riscv64-linux-gnu-gcc; do
        arch=$([ $compiler = musl-gcc ] && echo x86_64 || echo riscv64)
        $compiler -O2 -static -fno-omit-frame-pointer -fasynchronous-unwind-tables "$PROGRAMS/signalled.c" -o app
        expect_signalled "$whole" --arch "$arch" -- ./app
        expect_signalled "$whole" --arch "$arch" -- ./app alternate
        expect_signalled "$whole" --arch "$arch" --unwind dwarf -- ./app
    done
    # The other stack is not copied. gcc 12 leaves the leaf's caller in a register, and gcc 14 puts it there.
    sonde record -F 20000 -o app.sonde --arch riscv64 --unwind dwarf -- ./app alternate
    sonde export app.sonde --to folded --function busy --user >stacks
    expect_equal "$(wc -l <stacks)" 1
    expect_match stacks '^app;(middle;)?interrupted;[^;]*;handler;busy '
    sonde report app.sonde --function busy >answer
    expect_match answer 'break off'
    sonde record -F 20000 -o app.sonde --arch riscv64 -- ./app alternate above
    sonde report app.sonde --function busy --json | jq -r '.trust.doubts[]' >answer
    expect_match answer 'break off.*on another stack'
}

run_tests
