#!/usr/bin/env bash
# Other profilers' files, as their tools write them and as people save them.
# shellcheck source=tests/formats/imports.sh
. "$(dirname "$0")/imports.sh"

test_folded_stacks_get_no_process() {
    expect_stacks "$INPUTS/stacks.folded" 'main 1' 'main;my function;leaf 7' 'main;read;sys_read_[k] 2'
    expect_equal "$(cat stderr)" ''
    expect_equal "$(sonde info "$INPUTS/stacks.folded" --json | jq .events.sample)" 10
    expect_equal "$(sonde export "$INPUTS/stacks.folded" --to folded --kernel)" 'main;read;sys_read_[k] 2'
}

test_every_format_reads_the_same_however_it_was_saved() {
    local clean saved
    for clean in "$INPUTS"/{stacks.folded,perf.txt,sampled.json,trace.json}; do
        sonde export "$clean" --to folded >expected
        { printf '\xef\xbb\xbf'; sed 's/$/\r/' "$clean"; } >saved.windows
        iconv -f UTF-8 -t UTF-16 "$clean" | gzip >saved.utf16
        { printf 'My profile\n\n# samples 12\n'; sed G "$clean"; } | zstd -q >saved.titled
        printf %s "$(sed 's/$/ /; s/\t/    /' "$clean")" | xz >saved.pasted
        for saved in saved.*; do
            sonde export - --to folded <"$saved" | diff expected - || fail "$clean as $saved"
        done
    done
}

test_skipped_lines_are_counted_and_located() {
    printf '%s\n' 'a;b 1' '// fine' 'no count here' 'a;c 2' 'a;d' >input
    expect_stacks input 'a;b 1' 'a;c 2'
    expect_match stderr 'line 3 '
    expect_match stderr '\b2 lines'
}

test_a_title_that_ends_in_a_number() {
    printf '%s\n' 'Results of run 3' '' 'a;b 1' >input
    expect_stacks input 'a;b 1'
    printf '%s\n' 'Results of run 3' 'a;b 1' >input
    expect_stacks input 'Results of run 3' 'a;b 1'
    expect_match stderr 'line 1 .*title'
    printf '%s\n' 'Web Content 3' '' 'Web Content;b 1' >input
    expect_stacks input 'Web Content 3' 'Web Content;b 1'
}

test_doubtful_counts_are_named() {
    expect_refusal $'a;b 1\na;c 1,234' "line 2: the count '1,234'"
    expect_refusal 'a;b -4' "line 1: the count '-4'"
    expect_refusal $'a;b 4611686018427387904\na;c 1' 'line 2: .*2\^62'
    expect_refusal "$(seq -s ';' 16385) 1" 'line 1: .*16384 frames'
}

test_folded_fractions_are_kept() {
    printf '%s\n' 'a;b 2.0' 'a;c 0.004' 'a;d 0' 'a;c 1.6' >input
    expect_stacks input 'a;b 2' 'a;c 1.604'
    expect_equal "$(cat stderr)" ''
    expect_status 0 sonde report input
    expect_no_match stdout '±'
    printf '%s\n' 'a;b 4000000000000000000' 'a;c 1.25' >input
    expect_stacks input 'a;b 4000000000000000000' 'a;c 1'
    expect_match stderr 'rounded.* line 2'
}

test_two_counts_on_every_line_are_a_pair() {
    printf '%s\n' 'main;parse 100 300' 'main;parse;lex 0 300' 'main;my draw 300 300' >pair
    expect_stacks pair 'main;my draw 300' 'main;parse 300' 'main;parse;lex 300'
    expect_match stderr 'two counts.*sonde diff'
    printf '%s\n' 'main;parse 100' 'main;my draw 300' >old
    mv stdout new
    expect_status 0 sonde diff - <pair
    expect_equal "$(cat stderr)" ''
    sonde diff old new | diff - stdout
    expect_status 0 sonde view pair -o page.html
    expect_match page.html 'the first counts'
    expect_status 2 sonde diff old
    printf '%s\n' 'main;worker 1 5' 'main;draw 7' >input
    expect_stacks input 'main;draw 7' 'main;worker 1 5'
}

test_prose_is_not_taken_for_stacks() {
    expect_refusal $'Dear all,\nthe meeting is in room 12\nand lunch follows.' 'format|recording'
}

test_speedscope() {
    expect_stacks "$INPUTS/sampled.json" 'main 1' 'main;my leaf 6'
    expect_stacks "$INPUTS/evented.json" 'main 1' 'main;my leaf 6'
    jq -S '.extra = [{"profiles": 1}]' "$INPUTS/sampled.json" >input
    expect_stacks input 'main 1' 'main;my leaf 6'
}

test_speedscope_units_survive_both_ways() {
    local unit
    for unit in nanoseconds:7 microseconds:7000 milliseconds:7000000 seconds:7000000000 bytes:7 none:7; do
        jq ".profiles[0].unit = \"${unit%:*}\"" "$INPUTS/sampled.json" >input
        expect_equal "$(sonde report input --json | jq '[.functions[].self] | add')" "${unit#*:}"
        sonde export input --to speedscope | sonde export - --to speedscope >output
        expect_equal "$(jq -c '.profiles[0] | [.unit, .weights]' output)" "[\"${unit%:*}\",[2,1,4]]"
    done
}

test_a_speedscope_weight_is_one_sample_however_large_or_small() {
    jq '.profiles[0] += {unit: "seconds", weights: [0.02, 0.01, 2.47]}' "$INPUTS/sampled.json" >input
    expect_stacks input 'main 0.01' 'main;my leaf 2.49'
    expect_equal "$(sonde info input --json | jq -c '[.events.sample, .duration_ns]')" '[3,2500000000]'
    jq '.profiles[0].weights = [1e-7, 1e-12, 4]' "$INPUTS/sampled.json" >input
    expect_stacks input 'main;my leaf 4.0000001'
    expect_match stderr '1 samples were left out'
}

test_speedscope_units_that_cannot_be_added_stay_apart() {
    jq '.profiles += [.profiles[0] + {unit: "bytes", weights: [16, 32, 64]}]' "$INPUTS/sampled.json" >input
    expect_stacks input 'main 1' 'main;my leaf 6'
    expect_stacks 'input --weight bytes' 'main 32' 'main;my leaf 80'
}

test_a_bad_speedscope_file_is_refused_with_the_place() {
    local sampled=$INPUTS/sampled.json evented=$INPUTS/evented.json
    expect_refusal "$(sed 's/\[0\]/[9]/' "$sampled")" 'line 1.*no frame 9|no frame 9.*line 1'
    expect_refusal "$(sed 's/2, 1, 4/2, 1/' "$sampled")" '3 samples have 2 weights'
    expect_refusal "$(sed 's/2, 1, 4/2, -1, 4/' "$sampled")" 'negative'
    expect_refusal "$(sed 's/none/furlongs/' "$sampled")" 'unknown unit'
    expect_refusal "$(sed 's/17, "frame": 1/17, "frame": 0/' "$evented")" 'not the innermost'
    expect_refusal "$(cat "$sampled" "$evented")" 'line 4.*a second speedscope file'
    expect_refusal "$(head -n 3 "$evented")" 'line [34]'
}

run_tests
