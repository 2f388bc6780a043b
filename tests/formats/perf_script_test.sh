#!/usr/bin/env bash
# The text of `perf script`, in each of its layouts.
# shellcheck source=tests/formats/imports.sh
. "$(dirname "$0")/imports.sh"

test_perf_script() {
    expect_stacks "$INPUTS/perf.txt" 'Web Content;main;helper 3000' \
        'Web Content;main;ns::f(int, char (*)[2]);sys_read_[k] 1000'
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

# sample PERIOD EVENT FUNCTION
sample() {
    printf 'app 7 1.5: %10s %s:\n\t10 %s+0x1 (/app)\n\t20 main (/app)\n\n' "$@"
}

test_samples_weigh_their_periods() {
    { sample 1 cycles:u warm_up && sample 9 cycles:u warm_up && sample 999990 cycles:u work; } >input
    expect_stacks input 'app;main;warm_up 10' 'app;main;work 999990'
    expect_stacks 'input --weight samples' 'app;main;warm_up 2' 'app;main;work 1'
    sonde script input >again
    expect_stacks again 'app;main;warm_up 10' 'app;main;work 999990'
}

test_equal_periods_are_counted_unless_their_weight_is_chosen() {
    { sample 250000 cpu-clock work && sample 250000 cpu-clock work; } >input
    expect_stacks input 'app;main;work 2'
    expect_stacks 'input --weight cpu-clock' 'app;main;work 500000'
    expect_stacks 'input input --weight cpu-clock' 'app;main;work 1000000'
}

test_a_word_in_no_mapping_is_no_caller_and_breaks_the_stack() {
    local stray=$'\t2e747262696c0036 [unknown] ([unknown])'
    printf '%s\n' 'app 7 1.0: cycles:' $'\t10 read (/app)' "$stray" '' \
        'app 7 1.1: cycles:' $'\t20 [unknown] (/app)' $'\t30 main (/app)' $'\tffffffffffffffff [unknown] ([unknown])' >input
    expect_stacks input 'app;[unknown];main;app+0x20 1' 'app;[unknown];read 1'
    expect_status 0 sonde report input
    expect_match stdout '0 cut, 1 broken, 2 with unresolved'
    expect_no_match stdout 'with --elf'
}

test_event_chooses_and_two_kinds_of_core_are_one_event() {
    { sample 1 cpu_atom/cycles/P small && sample 5 sched:sched_switch sleep && sample 2 cpu_core/cycles/P big &&
        sample 3 instructions:u a && sample 4 instructions:u b && sample 1 instructions:k c; } >input
    expect_stacks input 'app;main;big 2' 'app;main;small 1'
    expect_match stderr '--event .*cycles:P \(2\), sched:sched_switch \(1\)'
    expect_stacks 'input --event cycles' 'app;main;big 2' 'app;main;small 1'
    expect_stacks 'input --event instructions:u' 'app;main;a 3' 'app;main;b 4'
    expect_stacks 'input --event sched:sched_switch' 'app;main;sleep 1'
    expect_equal "$(cat stderr)" ''
    expect_status 1 sonde report input --event instructions
    expect_match stderr "more than one event 'instructions'"
    expect_status 1 sonde script input --event branches
    expect_match stderr "no event 'branches'.*cycles:P"
    expect_status 2 sonde script "$INPUTS/stacks.folded" --event cycles
}

test_names_are_demangled_and_unknown_frames_keep_their_library() {
    printf '%s\n' 'app 7 1.0: 1 cycles:' $'\t2b20 [unknown] (/lib/libz.so)' $'\t10 _RNvCs1234_3app4work+0x1 (/app)' \
        $'\t20 _ZN3app4mainEv (/app)' '' 'app 7 1.1: 1 cycles:' $'\t2b20 [unknown] (/lib/libpng.so)' >input
    expect_stacks input 'app;app::main();app::work;libz.so+0x2b20 1' 'app;libpng.so+0x2b20 1'
}

test_headings_with_any_fields_above_a_chain() {
    local heading after
    for heading in 'dd    10 ' 'dd ' 'dd    10/11    [003] K     ' 'dd    10 U       1.000001:     250000 cpu-clock: ' \
        'dd    10 2024-01-31 12:00:00.000001     1.000001: ' 'dd cycles: ' 'dd    10     250000 ' \
        'dd    10 page-faults:     7f228690de06 a_variable+0x6 (/bin/app)'; do
        for after in '' ' ABI:2    AX:0x7f    BX:0x0 ' ' ilen: 3 insn: 48 89 e5' '           1f000' ' N/A 4K'; do
            printf '%s\n\t%16x step (/bin/app)\n\t%16x main (/bin/app)\n%s\n' \
                "$heading" 4112 4352 "$after" "$heading" 4112 4352 "$after"
        done >input
        expect_stacks input 'dd;main;step 10'
        expect_equal "$(cat stderr)" ''
    done
    printf '\n\t%16x step\n\t%16x main\n\n' 4112 4352 4112 4352 >input
    expect_stacks input 'main;step 2'
    printf '%s\n' 'app 10 cycles:' '1010 step (/bin/app)' '1100 main (/bin/app)' >input
    expect_stacks input 'app;main;step 1'
}

test_any_fields_around_a_single_frame() {
    local heading after
    for heading in '   10 [001]     1.000001:          3 page-faults: ' '   10          3 ' '' \
        '   10 page-faults:     7f228690de06 a_variable+0x6 (/bin/app)      1e05080021 |OP N/A|LVL L1 hit               9'; do
        for after in '' ' insn: 48 89 e5' ' ABI:2    AX:0x7f ' '           1f000' ' N/A 4K' $'\n  app.c:12'; do
            printf '%16s %s %16x step+0x1 (/bin/app)%s\n' cc1 "$heading" 4112 "$after"
        done >input
        expect_stacks input 'cc1;step 6'
        expect_equal "$(cat stderr)" ''
    done
}

test_the_address_of_data_is_never_a_frame() {
    printf 'app 7 1.0: 1 page-faults: %16x a_variable+0x6 (/bin/app)\n' 4112 >input
    expect_stacks input 'app 1'
}

run_tests
