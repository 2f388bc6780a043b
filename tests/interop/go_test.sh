#!/usr/bin/env bash
# A Go program, whose runtime asks more of a kernel than a C library does.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_go_sleeps_and_reads_a_file() {
    local cpu
    echo words >input.txt
    for cpu in amd64:x86_64 riscv64:riscv64; do
        GOARCH=${cpu%:*} go build -o sleeper "$ROOT/tests/interop/sleeper.go"
        expect_status 0 sonde record --arch "${cpu#*:}" --add input.txt -- ./sleeper input.txt
        expect_equal "$(cat stdout)" '"words\n" <nil>'
        expect_no_match stderr 'syscall'
    done
}

run_tests
