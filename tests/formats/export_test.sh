#!/usr/bin/env bash
# sonde export, on real recordings. tests/interop/ gives the results to other people's readers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/formats/recordings.sh
. "$ROOT/tests/formats/recordings.sh"

BUSY=$FIXTURES/busy.sonde
ODD=$FIXTURES/odd.sonde
FORMATS=(callgrind chrome ctf folded json perf pprof speedscope svg)

setup() {
    record_busy
    record_odd
}

test_folded_counts_events_under_their_process() {
    folded "$BUSY" >samples
    expect_equal "$(total <samples)" "$(sonde info "$BUSY" --json | jq .events.sample)"
    expect_equal "$(merge_stacks <samples)" "$(cat samples)"
    expect_match samples '^split;.*main;one_round;sixty [0-9]+$'
    expect_match samples '^counts;.*cause_syscalls;.*_\[k\] [0-9]+$'
    expect_equal "$(folded "$BUSY" --event page_fault | grep '^counts;.*cause_faults' | total)" 200
    expect_equal "$(folded "$BUSY" --event malloc | grep cause_allocations | total)" 100
}

test_weights_and_filters_apply() {
    expect_equal "$(folded "$BUSY" --weight allocated --event malloc | grep cause_allocations | total)" 4800
    folded "$BUSY" --weight live --event malloc >leaks
    expect_no_match leaks cause_allocations
    expect_equal "$(folded "$BUSY" --name split)" "$(folded "$BUSY" | grep '^split;')"
}

test_export_then_import_keeps_the_folded_stacks() {
    local input format
    for input in "$BUSY" "$ODD" "$ROOT"/tests/formats/inputs/*; do
        folded "$input" >expected
        for format in folded speedscope json; do
            sonde export "$input" --to $format | folded - | diff expected - || fail "$input by $format"
        done
    done
    for input in "$BUSY" "$ODD"; do
        folded "$input" >expected
        sonde script "$input" | folded - | diff expected -
    done
}

test_speedscope_keeps_threads_order_and_spans() {
    sonde export "$BUSY" --to speedscope -o busy.json
    expect_equal "$(jq '[.profiles[] | select(.process == "counts" and .samples)] | length' busy.json)" 2
    expect_equal "$(folded busy.json --name counts)" "$(folded "$BUSY" --name counts)"
    expect_equal "$(sonde info busy.json --json | jq .events.signpost)" 24
    printf '%s\n' 'a;b 1' 'a;c 2' 'a;b 3' | sonde export - --to speedscope >ordered.json
    expect_equal "$(jq -c '.profiles[0].weights' ordered.json)" '[1,2,3]'
}

test_odd_names_stay_names() {
    folded "$ODD" >stacks
    expect_match stacks '^\\x23a\\x3bb "c"\\x0a\\xff;.*one_round;say "hi"\\x3b \\bye [0-9]+$'
    expect_match stacks ';two\\x0alines 5 [0-9]+$'
    expect_match stacks ';bad\\xff\\xfeé [0-9]+$'
    local format
    for format in chrome speedscope; do
        sonde export "$ODD" --to $format | iconv -f UTF-8 -t UTF-8 >export.json
        jq -e '[.. | strings] | index("two\nlines 5") and index("say \"hi\"; \\bye")' export.json
    done
}

test_chrome_has_calls_spans_turns_and_heaps() {
    sonde export "$BUSY" --to chrome | jq .traceEvents >events.json
    expect_equal "$(jq 'map(select(.ph == "X" and .name == "getppid")) | length' events.json)" 3000
    expect_equal "$(jq 'map(select(.ph == "X" and .name == "step" and .dur >= 10)) | length' events.json)" 12
    expect_between "$(jq 'map(select(.name == "heap")) | length' events.json)" 200 999
    # The CPU runs one thread at a time, and split for the 50 million instructions that it was told.
    jq 'map(select(.cat == "schedule")) | sort_by(.ts)' events.json >turns.json
    jq -e '[range(1; length) as $i | .[$i].ts - .[$i - 1].ts - .[$i - 1].dur] | min > -0.001' turns.json
    expect_between "$(jq 'map(select(.name == "split").dur) | add' turns.json)" 50000 55000
}

test_chrome_has_probes_and_typed_fields() {
    sonde export "$RARE_EVENTS" --to chrome | jq .traceEvents >events.json
    jq -e '.[] | select(.name == "lookup") | .dur == 0.4 and .args.arg2 == "0xff" and .args.result == -2' events.json
    expect_equal "$(jq -c '.[] | select(.name == "MyApp/Sent").args | del(."on cpu", ."in function")' events.json)" \
        '{"pid":"18446744073709551615","delta":-3,"struct":"0xff","ok":true,"ratio":0.25,"peer-name":"a \"b\""}'
    expect_equal "$(jq 'map(select(.name == "process_name").pid) | unique | length' events.json)" 2
}

test_every_format_takes_every_input_and_repeats_itself() {
    local format input
    for format in "${FORMATS[@]}"; do
        sonde export "$BUSY" --to "$format" >first
        sonde export "$BUSY" --to "$format" | cmp first -
        sonde export "$BUSY" --to "$format" --name nobody >nothing
        for input in "$ROOT"/tests/formats/inputs/{stacks.folded,perf.txt}; do
            sonde export "$input" --to "$format" >imported
            [ -s imported ] || fail "$input gave no $format"
        done
    done
}

test_a_failed_export_leaves_the_old_file() {
    local format
    mkdir out
    for format in "${FORMATS[@]}"; do
        sonde export "$ODD" --to "$format" -o "out/$format"
    done
    cp -R out before
    for format in "${FORMATS[@]}"; do
        (
            ulimit -f 1
            expect_status 1 sonde export "$BUSY" --to "$format" --event kmalloc,sample -o "out/$format"
            expect_match stderr 'cannot write .*large'
            expect_status 1 sonde export "$BUSY" --to "$format" --event kmalloc,sample -o out/new
        )
    done
    diff -r before out
}

test_a_full_device_is_an_error() {
    local format
    for format in "${FORMATS[@]}"; do
        ! sonde export "$ODD" --to "$format" >/dev/full 2>stderr || fail "$format succeeded"
        expect_match stderr 'No space left'
    done
}

test_bad_usage() {
    expect_status 2 sonde export "$ODD"
    expect_match stderr -.to
    expect_status 2 sonde export "$ODD" --to speedscop
    expect_match stderr "'speedscope'"
    expect_status 2 sonde export "$ODD" --to folded --weight live --event sample
    expect_status 1 sonde export missing --to folded -o out
    [ ! -e out ]
    expect_status 0 sonde export "$ODD" --to folded --event syscall
    expect_match stderr "nothing to weigh for 'syscall'"
}

run_tests
