#!/usr/bin/env bash
# The manual's xv6 port works at each of its steps, in a kernel with xv6's constraints.
# shellcheck source=tests/ports/lib.sh
source "$(dirname "$0")/lib.sh"

BUILT=$ROOT/build/tests/ports/teaching
PAGE=$ROOT/meta/docs/porting.md

# fold_step FILE STEP
fold_step() {
    sonde export "$1" --to folded --elf "$BUILT/step-$2.elf" --elf "$BUILT/_init" \
        --elf "$BUILT/_profile" --elf "$BUILT/_render" --elf "$BUILT/_compress" >stacks
}

expect_programs_apart() {
    expect_share stacks 'render;_start;main;shade' 50
    expect_share stacks 'compress;_start;main;squeeze' 30
    expect_share stacks 'compress;_start;main;grind;uservec;usertrap;sys_grind' 20
    expect_no_match stacks '0x'
}

test_step_1_sees_the_kernel_with_its_interrupts_off() {
    record 0 riscv64 "$BUILT/step-1.elf"
    expect_match stdout 'passes its self-check'
    sonde export recording.sonde --to folded --elf "$BUILT/step-1.elf" >stacks
    expect_share stacks 'kernel;uservec;usertrap;sys_grind' 20
    expect_no_match stacks '0x3f{6}' # the trampoline
}

test_step_2_tells_programs_at_address_0_apart() {
    record 0 riscv64 "$BUILT/step-2.elf"
    expect_match stdout 'passes its self-check'
    fold_step recording.sonde 2
    expect_programs_apart
    expect_match stacks '^init;.*;getpid;user(vec|ret)_.k. '
    expect_match stacks '^init;forkret'
}

test_step_3_profiles_a_command_in_single_pages_and_gives_them_back() {
    boot riscv64 "$BUILT/step-3.elf" >console
    expect_match console 'every page is back'
    fold_step console 3
    expect_programs_apart
    expect_no_match stacks '^(init|kernel);'
    expect_equal "$(sonde info console --json | jq -c '[.lost, .events.process_exec]')" '[0,2]'
}

# run_commands_under HEADING STEP NAMES: the page's `sonde` lines, where that step's xv6 would be.
run_commands_under() {
    local line arguments="${BOARDS[riscv64]#* } -nographic -nic none -kernel kernel/kernel"
    cp "$BUILT/step-$2.elf" kernel/kernel
    sed -n "/^## $1/,/^## /{/^sonde /p}" "$PAGE" >commands
    expect_match commands '^sonde view '
    rm -f xv6.html
    while read -r line; do
        # shellcheck disable=SC2086 # a list of words
        expect_status 0 ${line/ARGUMENTS/$arguments} </dev/null
        cat stdout >>printed
    done <commands
    expect_match xv6.html "$3"
}

test_the_manuals_commands_work() {
    unset DISPLAY WAYLAND_DISPLAY
    mkdir kernel user
    cp "$BUILT/_render" user/_sh
    cp "$BUILT/_compress" user/_cat
    # On the host's clock the few samples fall mostly in traps, which are slow to emulate.
    run_commands_under 'With no port' 1 'samplevec|usertrap|sys_grind'
    run_commands_under 'Step 1' 1 sys_grind
    expect_match printed '% .* sys_grind '
    run_commands_under 'Step 2' 2 sys_grind
}

test_the_manual_lists_the_tested_code() {
    local file line
    for file in "$ROOT"/meta/ports/xv6/*; do
        [[ $(<"$PAGE") == *"$(<"$file")"* ]] || fail "porting.md does not list $file as it is"
    done
    sed -nE '/^\+.*(sonde_|profile_|idle_task|wait_lock\)|s0|jr s1)/s/^\+ *//p' "$PAGE" >hooks
    expect_between "$(wc -l <hooks)" 15 40
    while read -r line; do
        grep -qrF -- "$line" "$ROOT/tests/ports/teaching/kernel" || fail "never tested: $line"
    done <hooks
}

run_tests
