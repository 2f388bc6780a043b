#!/usr/bin/env bash
# The xv6 port, dropped as the manual says into a stand-in that has xv6's names and constraints.
# shellcheck source=tests/ports/lib.sh
source "$(dirname "$0")/lib.sh"

unset DISPLAY WAYLAND_DISPLAY MAKEFLAGS
export TOOLPREFIX=riscv64-linux-gnu- SONDE_SOURCE=$ROOT
NAMES=(--elf "$FIXTURES/kernel/kernel" --elf "$FIXTURES/user")

setup() {
    cp -r "$ROOT"/tests/ports/teaching/* "$ROOT/meta/ports/kernel.ld" .
    grep -E '^(cp|echo) ' "$ROOT/meta/docs/ports/xv6.md" >porting.sh
    bash -e porting.sh
    make -s -j2 kernel/kernel fs.img
    sonde record "${NAMES[@]}" -o finished.sonde --timeout 200 --expect finished -- make -s qemu >console
}

# The ring that is always on comes first, and then the recordings that `profile` has printed.
fold() {
    sonde export "$FIXTURES/finished.sonde" --recording "$1" --to folded "${NAMES[@]}" "${@:2}" >stacks
}

report() {
    sonde report "$FIXTURES/finished.sonde" "${NAMES[@]}" "$@" >answer
}

test_a_command_is_split_rightly_and_its_pages_come_back() {
    expect_match "$FIXTURES/console" 'every page is back'
    fold 3
    expect_share stacks 'render;_start;main;shade' 50
    expect_share stacks 'compress;_start;main;squeeze' 30
    expect_share stacks 'compress;_start;main;grind;usertrap;__wrap_syscall;syscall;sys_grind' 20
    expect_no_match stacks '0x|^init;'
    expect_equal "$(sonde info "$FIXTURES/finished.sonde" --recording 3 --json | jq -c '[.rate_hz, .cpus]')" '[5000,1]'
}

test_a_running_process_is_recorded_alone() {
    fold 2
    expect_match stacks '^render;_start;main;shade '
    expect_no_match stacks '^(init|profile);'
}

test_only_a_choice_among_recordings_is_warned_of() {
    sonde info "$FIXTURES/finished.sonde" 2>warnings >/dev/null
    expect_match warnings 'holds 4 recordings'
    cp -rp "$FIXTURES"/* .
    touch user/init.c
    VERSION=-DPROFILES_ONCE sonde record "${NAMES[@]}" -o one.sonde --timeout 200 --expect 'profile: done' -- \
        make -s qemu >console 2>notes
    expect_match notes 'last of its 2 recordings'
    sonde report one.sonde "${NAMES[@]}" 2>warnings >/dev/null
    expect_equal "$(cat warnings)" ''
}

test_the_boot_is_recorded() {
    fold 1 --name boot
    expect_match stacks '^kernel;main_.k.;memory_init'
}

test_a_leak_a_lock_wait_and_a_slow_handler_are_found() {
    report --memory
    expect_match answer '8,192 bytes still live, in 2 blocks'
    expect_match answer 'sys_leak'
    report --locks
    expect_match answer '^planted +mutex +1 '
    report --interrupts
    expect_match answer '^disk +1 +2 .* 3\.0[0-9] ms'
    expect_no_match answer '^!'
    report --syscalls
    expect_match answer '^contend +2 '
    report --waits
    expect_match answer 'acquiresleep'
    fold 4
    expect_match stacks 'sys_use_disk_.k.;.*kerneltrap_.k.;slow_handler'
}

test_the_2022_version_ticks_and_a_panic_shows_its_last_events() {
    cp -rp "$FIXTURES"/* .
    rm kernel/{start,trap}.o
    local commands
    mapfile -t commands < <(grep '^sonde ' "$ROOT/meta/docs/ports/xv6.md")
    # shellcheck disable=SC2086 # a list of words
    VERSION=-DOF_2022 expect_status 125 ${commands[0]} </dev/null
    expect_match stderr 'sys_crash +kernel/syscall.c'
    expect_match stderr 'syscall number=13, in '
    sed -n '/^Thread 1, init, blocked/,/^$/p' stderr >waiting
    expect_match waiting sys_wait
    # shellcheck disable=SC2086
    ${commands[1]} >answer
    expect_match answer '% .* sys_grind '
    sonde export xv6.sonde --to folded --event context_switch --elf kernel/kernel --elf user >stacks
    expect_match stacks '^render;_start;main;shade;usertrap_.k.;leave_cpu'
}

run_tests
