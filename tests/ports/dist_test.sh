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

test_sizes_and_ports_are_within_their_budgets() {
    "$ROOT/meta/bench/size.sh" >sizes
    figure() { grep -F "$1" sizes | awk '{ print $1 }'; }
    expect_between "$(figure 'smallest, Cortex-M3: code')" 1000 3072
    expect_between "$(figure 'smallest, Cortex-M3: stack')" 32 128
    for example in i386 aarch64 cortex-m3; do
        expect_between "$(figure "port, $example")" 20 60
    done
    expect_between "$(figure 'port, xv6')" 100 149
}

run_tests
