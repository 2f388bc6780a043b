#!/usr/bin/env bash
# What each mode keeps when there is more than the buffer holds.
# shellcheck disable=SC2016 # the variables in single quotes are jq's
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

setup() {
    boot 2>summaries <<'E'
profile -o stream.json --buffer 64K -F 10000 counts signposts 20000
profile -o fill.json --buffer 64K -F 10000 --mode fill counts signposts 20000
profile -o ring.json --buffer 64K -F 10000 --mode ring counts signposts 20000
E
}

# expect_kept MODE FIRST_VALUE: the signposts are an unbroken run, and the rest are counted as lost.
expect_kept() {
    cp "$FIXTURES/$1.json" .
    local recorded
    recorded=$(count "$1.json" signpost)
    expect_true "$1.json" "of(\"signpost\") | map(.arg2) == [range($2; $2 + length)]"
    expect_equal "$(jq '.sonde.lost_by_type.signpost // 0' "$1.json")" $((20000 - recorded))
    expect_equal "$(folded "$1.json" signpost | total ';main;do_share;cause_signposts')" "$recorded"
    expect_match "$FIXTURES/summaries" "wrote $1.json: [0-9]+ events, $(lost "$1.json") lost"
}

test_stream_keeps_everything() {
    expect_kept stream 0
    expect_equal "$(count stream.json signpost) $(lost stream.json)" '20000 0'
}

test_fill_keeps_the_oldest_and_says_that_it_was_full() {
    expect_kept fill 0
    expect_between "$(count fill.json signpost)" 1000 19000
    expect_equal "$(count fill.json process_exit)" 1
    expect_match "$FIXTURES/summaries" 'fill.json: .* lost \(the buffer was full'
}

test_ring_keeps_the_newest() {
    expect_kept ring '20000 - length'
    expect_between "$(count ring.json signpost)" 1000 19000
}

test_loss_is_exact_for_each_type_on_four_cpus() {
    local mode
    boot --cpus 4 <<'E'
profile -o fill.json --buffer 256K -t malloc,free,sample --mode fill counts allocations 30000 4
profile -o ring.json --buffer 256K -t malloc,free,sample --mode ring counts allocations 30000 4
E
    for mode in fill ring; do
        expect_true $mode.json '.sonde.lost_by_type as $lost | $lost.malloc > 0 and
            (of("malloc") | length) + $lost.malloc == 30000 and
            (of("free") | length) + $lost.free == 30000'
    done
}

test_a_flood_streams_through_a_small_buffer_in_constant_memory() {
    local events
    events=$(scaled 500000 10000000)
    record --buffer 1M -o flood.sonde -- "$WORKLOADS/flood" "$events" >growth
    expect_equal "$(count flood.sonde signpost) $(lost flood.sonde)" "$events 0"
    expect_equal "$(cat growth)" 0
}

test_a_ring_still_resolves_after_many_execs() {
    local execs
    execs=$(scaled 600 100000)
    boot <<<"profile -F 20000 --mode ring --buffer $(scaled 64K 1M) -o ring.json execs $execs 50 split 5"
    expect_true ring.json ".sonde.lost_by_type.process_exec as \$lost | \$lost > 0 and
        (of(\"process_exec\") | map(select(.restated | not)) | length) + \$lost == $execs + 1"
    folded ring.json >stacks
    expect_between "$(total '^execs;.*;main;before_exec' <stacks)" 5 1000000
    expect_between "$(total '^split;.*;main;one_round' <stacks)" 90 110
    expect_no_match stacks 'unknown|unresolved|0x|^split;.*before_exec|^execs;.*one_round'
}

run_tests
