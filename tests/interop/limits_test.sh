#!/usr/bin/env bash
# The limits that take seconds to reach. tests/reader/limits_test.sh has the others.
# shellcheck source=tests/reader/capped.sh
. "$(dirname "$0")/../reader/capped.sh"

test_too_many_imported_events() {
    repeated 'a 1' 50000000 | expect_refusal 'line 16777217: .*more events than the limit of 16777216'
    { echo '{"profiles":[{"samples":[' && repeated '[],' 30000000 && echo ']}]}'; } |
        expect_refusal 'more events than the limit of 16777216'
}

test_too_long_a_list() {
    { echo '{"strings":[' && repeated '"",' 100000000; } |
        expect_refusal 'a list is longer than the limit of 16777216'
}

test_too_many_threads() {
    { echo '{"events":[' && repeated '{"type":"process_create"},' 4000000; } |
        expect_refusal 'more threads than the limit of 2097152'
}

test_too_many_distinct_stacks() {
    seq 12000 | sed "s/$/$(repeated ';a' 16000 | tr -d '\n') 1/" |
        expect_refusal 'more frames in distinct stacks than the limit of 67108864'
}

run_tests
