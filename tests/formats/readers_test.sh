#!/usr/bin/env bash
# pprof profiles and Chrome traces, as others write them and as Sonde does.
# shellcheck source=tests/formats/imports.sh
. "$(dirname "$0")/imports.sh"

setup() {
    sonde record -F 20000 -t sample,syscall,context_switch -o demo.sonde -- demo 1 >/dev/null
}

test_pprof_has_a_weight_for_each_sample_type() {
    "$ROOT/tests/formats/heap_pprof.sh" | gzip >heap
    expect_stacks heap 'main;app+0x15 64' 'main;load();grow 1024'
    expect_stacks 'heap --weight inuse_objects' 'main;app+0x15 5' 'main;load();grow 2'
    expect_status 0 sonde report heap --by line
    expect_match stdout '1,024 .*a\.go:12'
    expect_no_match stdout '±'
}

test_a_bad_pprof_file_is_refused_with_the_cause() {
    "$ROOT/tests/formats/heap_pprof.sh" | head -c 90 >short
    expect_status 1 sonde report short
    expect_match stderr 'pprof.*cut off'
    "$ROOT/tests/formats/heap_pprof.sh" ffffffffffffffffff01 >negative
    expect_status 1 sonde report negative
    expect_match stderr 'negative.*sonde diff'
    "$ROOT/tests/formats/heap_pprof.sh" 0202 >three
    expect_status 1 sonde report three
    expect_match stderr 'one value for each type'
}

test_a_recording_comes_back_from_pprof_and_chrome() {
    local format
    sonde export "$FIXTURES/demo.sonde" --to folded >expected
    expect_match expected '_\[k\] '
    for format in pprof chrome; do
        sonde export "$FIXTURES/demo.sonde" --to $format | sonde export - --to folded | diff expected -
    done
    sonde export "$FIXTURES/demo.sonde" --to folded --weight waiting >expected
    sonde export "$FIXTURES/demo.sonde" --to pprof --weight waiting | sonde export - --to folded | diff expected -
}

test_slices_are_stacks_that_weigh_their_own_time_and_spans_too() {
    expect_stacks "$INPUTS/trace.json" 'cc;main 60' 'cc;main;parse 10.1' 'cc;main;parse;check 9.7' 'cc;main;parse;lex 20.2'
    expect_equal "$(cat stderr)" ''
    expect_status 0 sonde report "$INPUTS/trace.json" --spans
    expect_match stdout '40.0 us.* parse|parse .*40.0 us'
}

test_a_trace_may_be_a_list_that_never_ends() {
    printf '%s\n' '[{"name": "a", "ph": "B", "ts": 1, "pid": "gpu", "tid": "queue"},' \
        '{"name": "b", "ph": "X", "ts": "2", "dur": 3, "pid": "gpu", "tid": "queue"},' \
        '{"name": "n", "ph": "C", "ts": 2},' >input
    expect_stacks input 'gpu;a 1' 'gpu;a;b 3'
    expect_match stderr 'until the trace ends: 1'
    expect_match stderr 'left out: 1'
    expect_no_match stderr 'cut short'
    printf '{"name": "c", "ph' >>input
    expect_stacks input 'gpu;a 1' 'gpu;a;b 3'
    expect_match stderr 'cut short'
}

test_a_cpu_profile_weighs_the_time_until_the_next_sample() {
    local profile='{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 4]},
        {"id": 2, "callFrame": {"functionName": "main", "url": "a.js", "lineNumber": 0}, "children": [3]},
        {"id": 3, "callFrame": {"functionName": ""}}, {"id": 4, "callFrame": {"functionName": "(idle)"}}],
        "startTime": 1000, "endTime": 1100, "samples": [3, 4, 2, 3], "timeDeltas": [5, 10, 50, 20]}'
    echo "$profile" >input
    expect_stacks input 'main 20' 'main;(anonymous) 25'
    expect_refusal "${profile/3, 4, 2/3, 9, 2}" 'no node 9'
    expect_refusal "${profile/\[3\]/[3, 1]}" 'its own caller'
    expect_refusal "${profile/5, 10, /}" '4 samples have 2 times'
    expect_refusal '[{"ph": "X", "ts": 1, "dur": -1}]' 'line 1.*negative|negative.*line 1'
}

test_imported_functions_of_one_name_stay_apart() {
    echo '{"shared": {"frames": [{"name": "main", "file": "a/main.py"}, {"name": "f", "file": "a/one.py", "line": 1},
        {"name": "f", "file": "a/one.py", "line": 2}, {"name": "f", "file": "a/two.py"}, {"name": "f", "file": "b/two.py"}]},
        "profiles": [{"samples": [[0, 1], [0, 2], [0, 3], [0, 4]]}]}' >input
    expect_stacks input 'main;f (a/two.py) 1' 'main;f (b/two.py) 1' 'main;f (one.py) 2'
    echo '{"nodes": [{"id": 1, "callFrame": {"functionName": "", "url": "x/a.js", "lineNumber": 0}, "children": [2]},
        {"id": 2, "callFrame": {"functionName": "", "url": "x/a.js", "lineNumber": 0, "columnNumber": 8}}],
        "startTime": 0, "endTime": 5, "samples": [2], "timeDeltas": [0]}' >input
    expect_stacks input '(anonymous) (a.js:1);(anonymous) (a.js:1:9) 5'
}

# It stops at any other type, and at the exec or exit of a process that it has not seen created.
test_samples_and_signposts_make_a_dump_for_serenitys_profiler() {
    sonde export "$FIXTURES/demo.sonde" --to json --event sample,signpost >dump
    jq -r '.events[].type' dump | sort -u >types
    expect_match types '^sample$'
    expect_equal "$(grep -Evx 'sample|signpost|m(un)?map|process_(create|exec|exit)|thread_(create|exit)' types)" ''
    expect_equal "$(jq -c '[.events[] | select(.type | startswith("process"))] | group_by(.pid) | map(.[0].type) | unique' dump)" \
        '["process_create"]'
    expect_equal "$(jq '(.strings | type), ([.events[].stack | type] | unique[])' dump)" $'"array"\n"array"'
}

run_tests
