#!/usr/bin/env bash
# What sonde says when someone's kernel dies. tests/interop/dying_test.sh has every CPU and way.
# shellcheck source=tests/machine/fragile.sh
. "$(dirname "$0")/fragile.sh"

CALLERS='_start;kernel_main;obey'

test_a_triple_fault_without_a_port() {
    use_kernel fragile x86_64
    expect_death record bare triple_fault 'triple fault: a page fault writing 0x4000bad0 .page not present'
    expect_equal "$(backtrace)" "$CALLERS;planted_fault"
    expect_no_match stderr 'without a port'
}

test_a_nested_fault_shows_both() {
    use_kernel fragile i386
    expect_death attach nested fault 'writing 0x4000bad0.*then.*reading 0x4000bae0'
    expect_equal "$(backtrace)" \
        "$CALLERS;planted_fault;fault_entry;on_fault;faulty_handler;fault_entry;on_fault"
    sonde export dead.sonde --to json -o dead.json
    expect_equal "$(backtrace dead.json)" "$(backtrace)"
}

test_a_fault_without_a_handler_shows_the_first() {
    use_kernel fragile riscv64
    expect_death record bare fault 'a store access fault at 0xf0bad0'
    expect_equal "$(backtrace)" "$CALLERS;planted_fault;0x0"
}

test_a_lockup_loses_nothing() {
    use_kernel ported cortex-m
    expect_death record nested lockup 'lockup: a bus fault on data at 0x7000bad0'
    expect_equal "$(backtrace)" "$CALLERS;planted_fault;on_fault;faulty_handler"
    expect_equal "$(fact dead.sonde .events.kmalloc)" 2
    expect_match again 'kmalloc .*size=3'
}

test_a_panic_lists_every_cpu() {
    use_kernel fragile riscv64
    expect_death attach panic panic 'panicked: "panic: out of luck"' -smp 2
    expect_equal "$(grep -c '^CPU [01]:' again)" 2
}

test_a_panic_whose_thread_has_lost_its_cpu_is_still_placed() {
    use_kernel fragile riscv64
    expect_death trace away panic 'the panic, whose thread then lost its CPU'
    expect_equal "$(backtrace)" '_start;kernel_main'
}

test_a_panic_that_ends_qemu_still_has_its_stack() {
    use_kernel fragile cortex-m
    expect_death record exit panic 'out of luck'
    expect_equal "$(backtrace)" "$CALLERS;planted_panic;panic"
}

test_with_the_users_own_log_the_registers_tell() {
    use_kernel fragile aarch64
    expect_death record oops panic 'after a data abort writing 0xb00bad0' -d guest_errors -D own.log
    test -e own.log
}

test_a_recording_without_an_ending_says_so() {
    echo 'a;b 1' >stacks.folded
    sonde report stacks.folded --crash >answer
    expect_match answer 'does not say how its run ended'
}

run_tests
