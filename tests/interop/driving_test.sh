#!/usr/bin/env bash
# Each command that runs someone's kernel, through a Makefile and a script, in a pipe and at a terminal.
# shellcheck source=tests/machine/fragile.sh
. "$(dirname "$0")/../machine/fragile.sh"

# expect_driven COMMAND [EXPORT OPTION]...
expect_driven() {
    local starter terminal
    use_kernel ported riscv64
    [ "$1" != attach ] || qemu=("${qemu[0]}" "${SLOWED[@]}" "${qemu[@]:1}")
    write_makefile
    write_script "${qemu[*]} -nographic"
    for starter in 'make -s qemu' ./run.sh; do
        for terminal in '' "$ON_TERMINAL --"; do
            rm -f run.sonde
            # shellcheck disable=SC2086 # lists of words
            expect_status 0 $terminal "$SONDE" "$1" --elf "$kernel" -o run.sonde "${STEPS[@]}" -- $starter </dev/null
            sonde export run.sonde --to folded "${@:2}" >stacks
            expect_match stacks real_work
            expect_no_match stacks boot_work
        done
    done
    expect_status 0 "$ON_TERMINAL" 'ready> ' $'work\r' 'done' $'\001x' -- "$SONDE" "$1" --elf "$kernel" -- ./run.sh
}

test_trace() {
    expect_driven trace
}

test_attach() {
    expect_driven attach
}

test_record() {
    expect_driven record --event kmalloc
}

run_tests
