#!/usr/bin/env bash
# The one-file core, for each CPU and compiler at each level, in its configurations by turns.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/ports/compilers.sh
source "$ROOT/tests/ports/compilers.sh"

ROTATION=(everything smallest default tasks no_walk)

# try_levels COMPILER CPU TURN
try_levels() {
    local turn=$3 level language
    for level in -O0 -Og -O1 -O2 -O3 -Os -Oz; do
        language=c
        if ((++turn % 2)) && has_cpp "$1" "$2"; then language=c++; fi
        expect_self_contained "$1" "$2" $language "${ROTATION[turn % ${#ROTATION[@]}]}" $level
    done
}

test_where_gcc_copies_the_smallest_structs_by_memcpy() {
    expect_self_contained gcc riscv32 c everything -Os
}

for turn in "${!CPUS[@]}"; do
    for compiler in gcc clang; do
        eval "test_${compiler}_for_${CPUS[turn]/-/_}() { try_levels $compiler ${CPUS[turn]} $turn; }"
    done
done

run_tests
