#!/bin/bash
# Answers on a hand-made recording, whose every figure is known: see forged.c.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

RECORDING=$FIXTURES/old.sonde

setup() {
    "$ROOT/build/tests/answers/forged" 100000 >old.sonde
    "$ROOT/build/tests/answers/forged" 102000 >new.sonde
}

test_probes_have_counts_and_a_histogram() {
    expect_equal "$(ask '.probes[0] | [.name, .count, .unfinished, .total_ns, .p50_ns, .max_ns]' \
        report "$RECORDING" --probes)" '["lookup",6,1,5620,120,5000]'
    expect_equal "$(jq -c '.histograms[0].buckets | [.[0].from_ns, .[-1].to_ns, map(.count)]' \
        answer.json)" '[64,8191,[3,0,1,0,0,0,1]]'
    COLUMNS=80 sonde report "$RECORDING" --probes >text
    expect_match text '^ +64 ns +127 ns +3  #{40}$'
}

test_providers_have_typed_fields() {
    expect_equal "$(ask '.providers[0] | [.provider, .name, .count, .keywords, .level]' \
        report "$RECORDING" --providers)" '["Disk","Read",3,16,4]'
    expect_match answer.json '"min":18446744073709547519'
    sonde report "$RECORDING" --providers | tr -s ' ' >text
    expect_match text '^size unsigned 512 1706.67 4096 512 \(2\), 4096 \(1\)$'
    expect_match text '^delta signed -3 1 5 '
    expect_match text '^at hex 0xffffffffffffefff - 0xfffffffffffffdff '
    expect_match text '^is_back boolean - - - false \(2\), true \(1\)$'
    expect_match text '^load real 0.25 0.75 1.5 '
    expect_match text '^device text - - - sda \(2\), sdb\\x1b \(1\)$'
}

test_reals_are_told_apart_and_a_nan_does_not_hide_their_range() {
    expect_equal "$(ask '.providers[1].fields[0] | [.min, .max, (.values | map(.count))]' \
        report "$RECORDING" --providers)" '[1.0000001,1.0000002,[1,1,1]]'
}

test_a_tree_says_what_has_no_stack() {
    sonde report "$RECORDING" --tree --event probe >text
    expect_match text '^100.0% has no stack'
}

test_growth_of_just_the_limit_passes() {
    "$ROOT/build/tests/answers/forged" 129000 >more.sonde
    expect_status 0 sonde diff "$RECORDING" more.sonde --fail-above 29%
    expect_status 1 sonde diff "$RECORDING" more.sonde --fail-above 28.999%
}

test_a_thread_that_never_wakes_waits_until_the_end() {
    expect_equal "$(ask .blocked.total_ns report "$RECORDING" --waits)" 60000
}

test_without_run_times_the_cost_is_the_time_that_passed() {
    expect_status 1 sonde diff "$RECORDING" "$FIXTURES/new.sonde" --fail-above 1%
    expect_match stdout '^! With no run times from the port'
    expect_match stdout '^Failed: Instructions \+2.00%'
    echo 'span all <= 100,000' >budgets
    expect_status 0 sonde check budgets "$RECORDING"
    expect_status 1 sonde check budgets "$FIXTURES/new.sonde"
}

test_every_view_fits_and_gives_valid_json() {
    local view
    for view in --by={function,line,file,object,process,thread,cpu,stack} --tree --callers --memory \
        --syscalls --faults --waits --files --spans --probes --providers --branches --stat; do
        expect_equal "$(ask .trust.clock report "$RECORDING" "$view")" instructions
        COLUMNS=80 sonde report "$RECORDING" "$view" >text
        expect_between "$(wc -L <text)" 1 80
    done
}

run_tests
