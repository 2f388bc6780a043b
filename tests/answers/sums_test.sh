#!/usr/bin/env bash
# Several files as one sum, and frames that are folded away.
# shellcheck source=tests/formats/imports.sh
. "$(dirname "$0")/../formats/imports.sh"

setup() {
    sonde record -F 10000 -t sample,malloc,free,kmalloc,kfree,syscall,context_switch,page_fault -o a.sonde -- demo 1 >/dev/null
    sonde record -F 20000 -o fast.sonde -- demo 1 >/dev/null
}

# scaled FACTOR: folded stacks.
scaled() {
    awk -v factor="$1" '{ $NF = sprintf("%.0f", $NF * factor); print }'
}

test_a_recording_twice_has_twice_of_every_weight() {
    local weight a=$FIXTURES/a.sonde
    for weight in samples waiting allocated live faults syscall-time; do
        sonde export "$a" --to folded --weight $weight | scaled 2 >expected
        [ -s expected ]
        sonde export "$a" "$a" --to folded --weight $weight | diff expected -
    done
    expect_equal "$(sonde info "$a" "$a" --json | jq -c '[.events.syscall, .duration_ns]')" \
        "$(sonde info "$a" --json | jq -c '[.events.syscall * 2, .duration_ns * 2]')"
}

test_every_reading_command_takes_a_sum() {
    local a=$FIXTURES/a.sonde format view
    for format in chrome ctf json perf pprof speedscope svg; do
        expect_status 0 sonde export "$a" "$a" --to $format -o "out.$format"
    done
    sonde export out.json --to folded | diff - <(sonde export "$a" "$a" --to folded)
    for view in --memory --syscalls --faults --waits --spans --stat '--by line' '--tree main' --callers; do
        # shellcheck disable=SC2086 # one or two words
        expect_status 0 sonde report "$a" "$a" $view
    done
    expect_status 0 sonde view "$a" "$a" --base "$a" --base "$a" -o page.html
    expect_equal "$(sonde script "$a" "$a" --json | wc -l)" $(($(sonde script "$a" --json | wc -l) * 2))
    expect_equal "$(sonde annotate "$a" "$a" escape_time | wc -l)" "$(sonde annotate "$a" escape_time | wc -l)"
    echo 'instructions <= 1' >budgets
    sonde check budgets "$a" --update
    expect_status 0 sonde check budgets "$a"
    expect_status 1 sonde check budgets "$a" "$a"
    expect_status 0 sonde diff --base "$a" --base "$a" "$a" "$a" --fail-above 0%
    expect_status 1 sonde diff --base "$a" "$a" "$a" --fail-above 99%
    cp "$a" b.sonde
    expect_status 2 sonde export "$a" b.sonde --to svg -o b.sonde
}

test_the_dump_of_a_sum_keeps_what_is_broken_or_unnamed() {
    printf '%s\n' 'app 7 1.0: cycles:' $'\t10 [unknown] (/lib/libz.so)' $'\t20 [unknown] ([unknown])' >input
    sonde export input input --to json >dump
    expect_stacks dump 'app;[unknown];libz.so+0x10 2'
    expect_equal "$(sonde report dump --json | jq -c '.trust | [.cut, .broken, .unresolved]')" '[0,2,2]'
}

test_the_dump_of_a_sum_of_traces_keeps_their_counts() {
    local weight
    sonde trace -o trace.sonde -- echo >/dev/null
    sonde export trace.sonde trace.sonde --to json >dump
    for weight in instructions calls; do
        sonde export trace.sonde --to folded --weight $weight | scaled 2 >expected
        [ -s expected ]
        sonde export dump --to folded --weight $weight | diff expected -
    done
}

test_samples_of_different_rates_are_added_as_time() {
    { sonde export "$FIXTURES/a.sonde" --to folded | scaled 100000 &&
        sonde export "$FIXTURES/fast.sonde" --to folded | scaled 50000; } | sonde export - --to folded >expected
    sonde export "$FIXTURES"/{a,fast}.sonde --to folded 2>stderr | diff expected -
    expect_match stderr 'fast.sonde has no malloc events'
}

test_imported_files_add_up_or_are_refused() {
    printf '%s\n' 'main;a 1' 'main;b 2' >one
    printf '%s\n' 'main;b 0.5' 'oops' 'main;c 1' >two
    expect_stacks 'one one' 'main;a 2' 'main;b 4'
    expect_stacks 'one two' 'main;a 1' 'main;b 2.5' 'main;c 1'
    expect_match stderr 'two: line 2'
    printf 'app 7 1.5: %s cycles:\n\t10 f (/app)\n\n' 5 5 >even
    printf 'app 8 1.5: %s cycles:\n\t10 f (/app)\n\n' 1 2 >uneven
    expect_stacks 'even uneven' 'app;f 13'
    expect_status 1 sonde report uneven one
    expect_match stderr "one does not weigh 'cycles'"
    expect_status 1 sonde report one missing.sonde
    expect_match stderr 'missing.sonde'
}

test_the_last_operand_is_a_function_unless_it_is_an_input() {
    printf '%s\n' 'main;a 1' 'other;b 2' >one
    cp "$SONDE" main
    expect_status 0 sonde report one one --tree main
    expect_no_match stdout other
    expect_status 0 sonde report one one --tree
    expect_match stdout '^6 samples'
}

test_hidden_frames_go_to_their_callers() {
    printf '%s\n' 'main;std::sort;std::swap 1' 'main;std::sort;less 2' 'main 4' 'main;f;f;g;f;f 8' 'std::exit 16' >input
    expect_stacks 'input --hide std::* --hide g' '[unknown] 16' 'main 5' 'main;f;f;f;f 8' 'main;less 2'
    expect_stacks 'input --collapse-recursion --function f' 'main;f;g;f 8'
    expect_stacks 'input input --collapse-recursion --hide g --function g' 'main;f 16'
    expect_equal "$(sonde export input --hide 'std::*' --to json | sonde export - --to folded | grep -c std)" 0
}

test_every_reading_command_hides() {
    local a=$FIXTURES/a.sonde command
    sonde record -F 10000 -o twice.sonde -- demo 2 >/dev/null
    for command in report 'report --memory' 'script' 'export --to speedscope' 'top -n 1' 'diff twice.sonde'; do
        # shellcheck disable=SC2086 # a list of words
        sonde $command "$a" >shown && sonde $command "$a" --hide 'match_*' --hide receive_picture >hidden
        expect_match shown 'match_length|receive_picture'
        expect_no_match hidden 'match_length|receive_picture'
    done
    self_of() { sonde report "$a" --json "${@:2}" | jq "[.functions[] | select(.name | test(\"$1\")) | .self] | add"; }
    expect_equal "$(self_of '^find_longest_match$' --hide match_length)" "$(self_of '^(find_longest_match|match_length)$')"
}

run_tests
