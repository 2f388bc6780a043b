#!/usr/bin/env bash
# A trace names code by its bytes, wherever it runs, and says what it could not do.
# shellcheck source=tests/tracer/lib.sh
. "$(dirname "$0")/lib.sh"

KERNEL=$KERNELS/preempted-riscv64.elf

# link OUTPUT BASE ARGUMENT...
link() {
    clang --target=riscv64-none-elf -mno-relax -nostdlib -static -fuse-ld=lld -I. -o "$1" \
        "-Wl,-T,$ROOT/tests/machine/kernels/kernel.ld,--defsym=BASE=$2" "${@:3}"
}

build_programs() {
    mkdir user
    link user/first 0 -DNAME=in_first -DTURNS=100 "$ROOT/tests/tracer/kernels/program.S"
    link user/second 0 -DNAME=in_second -DTURNS=1000 "$ROOT/tests/tracer/kernels/program.S"
    riscv64-linux-gnu-objcopy -O binary -j .text user/first first.bin
    riscv64-linux-gnu-objcopy -O binary -j .text user/second second.bin
    link loader 0x80000000 "$ROOT/tests/tracer/kernels/loader.S"
}

setup() {
    trace_until_done linked riscv64 "$KERNEL" --elf "$KERNEL"
    folded linked.sonde | grep -v unknown >linked
    riscv64-linux-gnu-objcopy --change-addresses 0x7f12345000 "$KERNEL" moved.elf
}

test_programs_at_one_address_are_processes_with_the_kernels_work_under_them() {
    build_programs
    cp /bin/true user/a_tool_for_the_host
    trace_until_done run riscv64 loader --elf loader --elf user/first@0x80200000 \
        --elf user/second@0x80200000 --elf user
    folded run.sonde >stacks
    expect_match stacks '^first;_start;in_first 402$'
    expect_match stacks '^second;_start;in_second 2001$'
    expect_match stacks '^first;_start;on_call 202$'
    expect_match stacks '^second;_start;on_call 101$'
}

test_a_program_that_was_not_given_stays_unnamed_and_is_counted() {
    build_programs
    trace_until_done run riscv64 loader --elf loader --elf user/first@0x80200000
    folded run.sonde >stacks
    expect_match stacks '^first;_start;in_first 402$'
    expect_match stacks '^\[unknown\];\[unknown\] 2005$'
    expect_status 0 sonde report run.sonde
    expect_match stdout 'in unnamed code: 2,011'
}

test_a_kernel_away_from_its_link_address() {
    trace_until_done moved riscv64 "$KERNEL" --elf "$FIXTURES/moved.elf"
    folded moved.sonde | grep -v unknown | diff - "$FIXTURES/linked"
}

test_a_listing_in_place_of_the_kernel_also_if_it_was_moved() {
    for elf in "$KERNEL" "$FIXTURES/moved.elf"; do
        riscv64-linux-gnu-nm "$elf" >System.map
        trace_until_done listed riscv64 "$KERNEL" --elf System.map
        diff <(folded listed.sonde | grep ';task_') <(grep ';task_' "$FIXTURES/linked")
    done
}

test_another_kernels_file_names_nothing() {
    build_programs
    trace_until_done other riscv64 "$KERNEL" --elf loader
    expect_match stderr 'none of the code that ran is in the first --elf file'
    folded other.sonde >stacks
    expect_no_match stacks '_start|on_call|run_next'
}

test_stacks_beyond_the_limit_are_cut_and_no_instruction_is_lost() {
    trace_tasks preempted riscv64 --max-stacks 20
    local own='[.functions[] | [.name, .self, .calls]] | sort'
    sonde report preempted.sonde --json >folded.json
    expect_equal "$(jq -c "$own" folded.json)" "$(sonde report "$FIXTURES/linked.sonde" --json | jq -c "$own")"
    expect_between "$(jq '.trust.cut / .total' folded.json)" 0.1 1
    expect_status 0 sonde report preempted.sonde
    expect_match stdout 'in stacks that were cut'
}

test_what_cannot_be_traced_is_refused_with_the_cause() {
    local qemu=(qemu-system-riscv64 -M virt -bios none -nic none -kernel "$KERNEL")
    expect_status 125 sonde trace --elf "$KERNEL" -- "${qemu[@]}" -enable-kvm
    expect_match stderr 'with KVM.*sonde attach'
    expect_status 125 sonde trace --elf "$KERNEL" -- "${qemu[@]}" -accel tcg,thread=multi
    expect_match stderr 'thread=multi'
    expect_status 125 sonde trace --elf "$KERNELS/calm-aarch64.elf" -- "${qemu[@]}"
    expect_match stderr 'is for aarch64, and this QEMU emulates riscv64'
    expect_status 125 sonde trace --elf "$KERNEL" --elf /bin/true -- "${qemu[@]}"
    expect_match stderr "another CPU than the kernel's"
    expect_status 2 sonde trace -- "${qemu[@]}"
    expect_match stderr 'name it with --elf'

    mkdir bin
    cat >bin/qemu-system-riscv64 <<'END'
#!/bin/sh
[ "$1" != --version ] && [ "$1" != -version ] || exec echo 'QEMU emulator version 8.2.2'
echo 'qemu-system-riscv64: -plugin: invalid option' >&2
exit 1
END
    chmod +x bin/*
    PATH=$PWD/bin:$PATH expect_status 125 sonde trace --elf "$KERNEL" -- "${qemu[@]}"
    expect_match stderr "QEMU 8.2 did not load sonde's plugin.*without plugins"
    [ ! -e preempted-riscv64.sonde ]
}

test_an_interface_that_is_not_known_is_refused_by_its_version() {
    mkdir bin
    gcc "$ROOT/tests/tracer/future_qemu.c" -ldl \
        -o bin/qemu-system-riscv64
    PATH=$PWD/bin:$PATH expect_status 125 sonde trace --elf "$KERNEL" -- qemu-system-riscv64 -nic none
    expect_match stderr 'QEMU 99.0 has version 40 of the plugin interface'
}

run_tests
