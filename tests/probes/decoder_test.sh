#!/usr/bin/env bash
# The x86-64 instruction decoder, against binutils.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_each_instruction_of_glibc_has_the_length_that_objdump_gives_it() {
    local agreed refused wrong
    # Conditional jumps are always refused. objdump takes `fwait` for a prefix.
    x86_64-linux-gnu-objdump -d --insn-width=15 "$(x86_64-linux-gnu-gcc -print-file-name=libc.so.6)" |
        awk -F '\t' 'NF == 3 && $3 !~ /^j[^m]|bad/ && $2 !~ /^9b / { print $2 }' |
        "$ROOT/build/tests/probes/lengths" >counts
    read -r agreed refused wrong <counts
    expect_equal "$wrong" 0
    expect_between "$agreed" 100000 10000000
    expect_between $((1000 * refused / agreed)) 0 2
}

run_tests
