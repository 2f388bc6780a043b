#!/usr/bin/env bash
# The one-file core compiles cleanly and keeps to its sizes. tests/interop/dist_test.sh goes wider.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/ports/compilers.sh
source "$ROOT/tests/ports/compilers.sh"

test_it_has_no_warning_for_any_cpu_compiler_or_language() {
    for cpu in "${CPUS[@]}"; do
        for compiler in gcc clang; do
            compile $compiler "$cpu" c everything -O2 -fsyntax-only
            has_cpp $compiler "$cpu" || continue
            compile $compiler "$cpu" c++ everything -O2 -fsyntax-only
        done
    done
}

test_it_needs_only_its_port() {
    for cpu in "${CPUS[@]}"; do
        expect_self_contained gcc "$cpu" c smallest -Os
    done
    expect_self_contained clang i386 c++ everything -O0
}

test_cpus_without_atomics_or_division_need_no_helpers() {
    expect_self_contained gcc cortex-m0 c default -Os
    expect_self_contained clang rv32imc c tasks -O1
}

test_the_recorder_alone_compiles_and_has_a_short_header() {
    DIST=$ROOT/build/dist/recorder
    expect_self_contained gcc cortex-m3 c smallest -Os
    compile clang riscv64 c++ default -O2 -fsyntax-only
    expect_between "$(wc -l <"$DIST/sonde.h")" 300 650
    expect_between "$(wc -l <"$DIST/sonde.c")" 2000 4400
    expect_status 1 cc -fsyntax-only -DSONDE_TASKS=1 "$DIST/sonde.h"
    expect_match stderr 'This is the recorder alone'
}

test_an_impossible_combination_is_refused_in_words() {
    local compiler switches words
    while IFS='|' read -r compiler switches words; do
        # shellcheck disable=SC2086 # lists of words
        expect_status 1 ${COMPILERS[gcc $compiler]} -ffreestanding -fsyntax-only \
            ${switches//SONDE/-DSONDE} "$DIST/sonde.h"
        expect_match stderr "#error .*$words"
    done <<'END'
x86_64|SONDE_TIER=7|must be one of
x86_64|SONDE_SAMPLES_ONLY=1 SONDE_TASKS=1|no tasks and no extensions
x86_64|SONDE_SYSCALLS=1 SONDE_PROCESSES=0|syscalls need processes
x86_64|SONDE_PROCESSES=1 SONDE_TASKS=0|Processes need tasks
x86_64|SONDE_COUNTERS=1|need tasks
x86_64|SONDE_WALK=0 SONDE_COPY=0|Stacks need
x86_64|SONDE_LEVELS=0|at least 1
x86_64|SONDE_CLOCK_BITS=65|from 2 to 64
cortex-m3|SONDE_WALK=1|no frame pointers
cortex-m0|SONDE_MAX_CPUS=2|need atomics
END
}

test_sizes_and_ports_are_within_their_budgets() {
    "$ROOT/meta/bench/size.sh" >sizes
    figure() { grep -F "$1" sizes | awk '{ print $1 }'; }
    expect_between "$(figure 'smallest, Cortex-M3: code')" 1000 3072
    expect_between "$(figure 'smallest, Cortex-M3: stack')" 32 128
    expect_between "$(figure 'kept in RAM')" 3000 5950
    for example in i386 aarch64 cortex-m3; do
        expect_between "$(figure "port, $example")" 20 90
    done
    expect_between "$(figure 'port, xv6')" 100 560
}

run_tests
