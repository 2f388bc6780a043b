#!/usr/bin/env bash
# libipt and perf must read the same branches as sonde, in a static program with glibc.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    local format
    gcc -O2 -static -pthread "$ROOT/tests/workloads/fibonacci.c" -o app
    for format in bts pt; do
        sonde record --branches $format -o $format.sonde -- "$PWD/app" 12
        "$ROOT/build/tests/interop/read_branches" $format.sonde app >$format.all
        sed -n 's/^sonde //p' $format.all >$format.branches
        expect_between "$(wc -l <$format.branches)" 5000 1000000
    done
}

test_libipt_reads_the_same_branches() {
    sed -n 's/^libipt //p' "$FIXTURES/pt.all" | diff - "$FIXTURES/pt.branches"
}

# perf takes the threads one after another, and shows a range's ends as branches from and to 0.
test_perf_reads_the_same_branches() {
    local format
    for format in bts pt; do
        sonde export "$FIXTURES/$format.sonde" --to perf -o $format.data
        HOME=$PWD perf script -i $format.data --itrace=be -F ip,addr -G >listing 2>errors
        expect_no_match listing 'error'
        awk '$2 == "=>" && $1 != "0" && $3 != "0" { print $1, $3 }' listing | sort |
            diff - <(sort "$FIXTURES/$format.branches")
    done
}

run_tests
