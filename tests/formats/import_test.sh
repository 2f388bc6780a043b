#!/usr/bin/env bash
# Other profilers' files, as their tools write them and as people save them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

INPUTS=$ROOT/tests/formats/inputs

# expect_stacks FILE LINE...
expect_stacks() {
    expect_status 0 sonde export "$1" --to folded
    expect_equal "$(cat stdout)" "$(printf '%s\n' "${@:2}")"
}

# expect_refusal TEXT REGEX
expect_refusal() {
    printf '%s\n' "$1" >input
    expect_status 1 sonde export input --to folded
    expect_match stderr "$2"
}

test_folded_stacks_get_no_process() {
    expect_stacks "$INPUTS/stacks.folded" 'main 1' 'main;my function;leaf 7' 'main;read;sys_read_[k] 2'
    expect_equal "$(cat stderr)" ''
    expect_equal "$(sonde info "$INPUTS/stacks.folded" --json | jq .events.sample)" 10
    expect_equal "$(sonde export "$INPUTS/stacks.folded" --to folded --kernel)" 'main;read;sys_read_[k] 2'
}

test_every_format_reads_the_same_however_it_was_saved() {
    local clean saved
    for clean in "$INPUTS"/{stacks.folded,perf.txt,sampled.json}; do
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
    printf '%s\n' 'a;b 2.0' 'a;c 1.6' 'a;d 0' >input
    expect_stacks input 'a;b 2' 'a;c 2'
    expect_match stderr 'rounded.* line 2'
    printf '%s\n' 'a;b 1 2' 'a;c 3 4' >input
    expect_stacks input 'a;b 1 2' 'a;c 3 4'
    expect_match stderr 'differential'
    expect_refusal $'a;b 1\na;c 1,234' "line 2: the count '1,234'"
    expect_refusal 'a;b -4' "line 1: the count '-4'"
    expect_refusal $'a;b 4611686018427387904\na;c 1' 'line 2: .*2\^62'
    expect_refusal "$(seq -s ';' 16385) 1" 'line 1: .*16384 frames'
}

test_prose_is_not_taken_for_stacks() {
    expect_refusal $'Dear all,\nthe meeting is in room 12\nand lunch follows.' 'format|recording'
}

test_perf_script() {
    expect_stacks "$INPUTS/perf.txt" 'Web Content;main;helper 1' \
        'Web Content;main;ns::f(int, char (*)[2]);sys_read_[k] 1'
    expect_equal "$(cat stderr)" ''
    expect_equal "$(sonde info "$INPUTS/perf.txt" --json | jq .duration_ns)" 1000
    expect_equal "$(sonde export "$INPUTS/perf.txt" --to folded --pid 41 --tid 42 | wc -l)" 2
}

test_perf_script_with_other_fields() {
    printf '%s\n' '         app    7   1.5:   100 cycles:u:   4010 leaf+0x1 (/bin/app)' \
        '   kworker/0:1    8   1.6:   100 cycles:u:   4020 [unknown] ([unknown])' >input
    expect_stacks input 'app;leaf 1' 'kworker/0:1;0x4020 1'
    printf '%s\n' 'app 7 cycles:' $'\t4010 leaf' '  app.c:12' $'\t4020 main' '  app[20]' >input
    expect_stacks input 'app;main;leaf 1'
    expect_equal "$(cat stderr)" ''
}

test_perf_script_never_adds_different_events() {
    printf '%s\n' 'app 7 1.1: PERF_RECORD_COMM exec: app:7/7' 'app 7 1.2: 1 page-faults:' \
        $'\t10 touch (/app)' 'app 7 1.3: 9 cycles:' $'\t20 spin (/app)' \
        'app 7 1.4: PERF_RECORD_LOST lost 5' >input
    expect_stacks input 'app;spin 1'
    expect_match stderr "only 'cycles'.* 1 .*line 2"
    expect_equal "$(sonde info input --json | jq .lost)" 5
}

test_frames_below_a_garbled_heading_are_not_the_callers_of_the_event_above() {
    printf '%s\n' 'app 7 1.0: cycles:' $'\t10 leaf (/app)' 'a stray message' $'\t20 main (/app)' '' \
        'garbled' $'\t30 other (/app)' >input
    expect_stacks input 'app;main;leaf 1'
    expect_match stderr '\b3 lines were skipped'
}

test_speedscope() {
    expect_stacks "$INPUTS/sampled.json" 'main 1' 'main;my leaf 6'
    expect_stacks "$INPUTS/evented.json" 'main 1' 'main;my leaf 6'
    jq -S '.extra = [{"profiles": 1}]' "$INPUTS/sampled.json" >input
    expect_stacks input 'main 1' 'main;my leaf 6'
}

test_speedscope_weights_with_fractions_keep_their_proportions() {
    jq '.profiles[0] += {unit: "seconds", weights: [0.02, 0.01, 0.04]}' "$INPUTS/sampled.json" >input
    expect_stacks input 'main 1' 'main;my leaf 6'
    expect_match stderr 'stands for 10000000 ns'
    jq '.profiles[0].weights = [1e-7, 1e-7, 4]' "$INPUTS/sampled.json" >input
    expect_stacks input 'main;my leaf 1'
    expect_match stderr '2 samples were left out'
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
