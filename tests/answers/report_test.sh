#!/bin/bash
# sonde report on real recordings of workloads whose true figures are known.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

setup() {
    record split -F 100000 -- split 100
    record leak -t malloc,free,kmalloc,kfree -- planted leak
    record syscall -t syscall -- planted syscall
    record lock -t sample,context_switch -- planted lock
    record files -t filesystem -- planted files
    record counts -t all -- counts faults 300 spans 7 signposts 5 processes 2
    record lossy -t syscall --mode fill --buffer 16K -- counts syscalls 20000 2>/dev/null
    record cut -F 10000 --depth 8 -- deep 40 5
}

test_functions_get_their_true_shares() {
    sonde report "$FIXTURES/split.sonde" --json >report.json
    expect_equal "$(jq -c '[.functions[:3][] | [.name, (.self_share * 100 | round)]]' report.json)" \
        '[["sixty",60],["thirty",30],["ten",10]]'
    expect_between "$(jq '.functions[] | select(.name == "main").total_share' report.json)" 0.999 1
    expect_equal "$(jq '([.functions[].self] | add) == .trust.samples' report.json)" true
    # 1.96 * sqrt(0.6 * 0.4 / 10,700)
    expect_between "$(jq '.functions[0].self_error' report.json)" 0.0090 0.0097
}

test_a_report_opens_with_how_far_it_can_be_trusted() {
    sonde report "$FIXTURES/split.sonde" >text
    head -n 3 text >opening
    expect_match opening '^10,[0-9]{3} samples at 100,000 Hz by NMI in 1[01][0-9] ms, on 1 x86_64 CPU'
    expect_match opening '^Instruction clock.*: (99,9[5-9]|100,0[0-4])[0-9],[0-9]{3} instructions'
    expect_match opening '^0 lost. Stacks: 0 cut, 0 broken, 0 with unresolved'
    expect_no_match text '^!'

    sonde report "$FIXTURES/lossy.sonde" --syscalls >text
    expect_match text '^! [0-9.]+% of these events were lost'
    expect_between "$(ask '.trust.lost + .trust.events' report "$FIXTURES/lossy.sonde" --syscalls)" \
        20000 20005
    sonde report "$FIXTURES/cut.sonde" >text
    expect_match text '^! [0-9.]+% of the stacks were cut'
}

test_code_without_frame_pointers_is_told_about_dwarf() {
    sonde record -F 20000 -o awk.sonde -- busybox awk 'BEGIN { while (i++ < 20000) s += i }'
    sonde report awk.sonde | tr -s '\n ' ' ' >text
    expect_match text 'Record with --unwind dwarf'
}

test_lines_files_and_objects() {
    local line
    line=$(grep -n 'SPIN(600000)' "$ROOT/tests/workloads/split.c" | cut -d : -f 1)
    expect_equal "$(ask '.lines[0] | [.name, .function]' report "$FIXTURES/split.sonde" --by line)" \
        "[\"split.c:$line\",\"sixty\"]"
    expect_equal "$(ask '.files[0] | [(.name | split("/")[-1]), .self_share > 0.99]' \
        report "$FIXTURES/split.sonde" --by file)" '["split.c",true]'
    expect_equal "$(ask '.objects[0] | [.name, .total_share > 0.99]' \
        report "$FIXTURES/split.sonde" --by object)" '["split",true]'
}

test_inlined_functions_become_frames() {
    local frames='[.stacks[].stack[]] | index("perf_event") != null'
    expect_equal "$(ask "$frames" report "$FIXTURES/counts.sonde" -e signpost --by stack)" false
    expect_equal "$(ask "$frames" report "$FIXTURES/counts.sonde" -e signpost --by stack --inline)" true
}

test_processes_threads_and_cpus() {
    expect_equal "$(ask '[.processes[].total]' \
        report "$FIXTURES/counts.sonde" -e process_exit --by process)" '[1,1,1]'
    expect_between "$(ask '.threads[0] | select(.tid != .pid).total' \
        report "$FIXTURES/lock.sonde" --weight waiting --by thread)" 49900000 54100000
    expect_equal "$(ask '[.cpus[] | [.cpu, .share]]' report "$FIXTURES/split.sonde" --by cpu)" '[[0,1]]'
}

test_filters_narrow_every_figure() {
    expect_equal "$(ask '[.functions[] | select(.self > 0).kernel] | unique' \
        report "$FIXTURES/counts.sonde" -e kmalloc --kernel)" '[true]'
    expect_equal "$(ask '.functions[0] | [.name, .self_share > 0.99]' \
        report "$FIXTURES/split.sonde" --function ten)" '["ten",true]'
    expect_between "$(ask .total report "$FIXTURES/split.sonde" --from 10ms --until 20ms)" 970 1030
    expect_equal "$(ask .total report "$FIXTURES/split.sonde" --pid 9999)" 0
}

test_a_planted_leak_comes_first() {
    sonde report "$FIXTURES/leak.sonde" --memory >text
    first_row text '^Live bytes' >row
    expect_match row '^ +100,000 +100 +100,000 +100,000 +100  forget_names < main$'
    # The peak comes in the last round: the settings, 99 names and the scratch block.
    expect_equal "$(ask '.malloc | [.live, .live_blocks, .peak, .allocated, .allocations]' \
        report "$FIXTURES/leak.sonde" --memory)" '[100300,101,149300,5100300,201]'
    expect_equal "$(ask '.kmalloc.stacks[0].kernel_frames > 0' report "$FIXTURES/leak.sonde" --memory)" true
    expect_equal "$(ask .total report "$FIXTURES/leak.sonde" --weight live -e malloc)" 100300
}

test_live_bytes_are_doubted_without_the_frees() {
    local view
    record no-frees -t malloc -- planted leak
    for view in --memory --weight=live; do
        expect_equal "$(ask '.trust.doubts[0]' report no-frees.sonde "$view")" \
            'No free was recorded, so blocks only seem live. Add -t free.'
    done
}

test_a_mark_of_loss_is_no_event() {
    expect_equal "$(ask '.total - .trust.events' report "$FIXTURES/lossy.sonde" --event all)" 0
}

test_a_planted_slow_syscall_comes_first() {
    sonde report "$FIXTURES/syscall.sonde" --syscalls >text
    first_row text '^Syscall' >row
    expect_match row '^nanosleep +3 +0 +60.0 ms +20.0 ms +20.0 ms +20.0 ms +20.0 ms$'
    expect_equal "$(ask '[.syscalls[] | {(.name): [.count, .errors, .unfinished]}] | add |
        [.getppid, .close, .exit_group]' report "$FIXTURES/syscall.sonde" --syscalls)" \
        '[[2000,0,0],[5,5,0],[1,0,1]]'
}

test_a_planted_lock_wait_comes_first() {
    sonde report "$FIXTURES/lock.sonde" --waits >text
    first_row text 'Waits  Stack' >row
    expect_match row '^50.0 ms .* 1  pthread_mutex_lock < wait_for_lock'
    expect_match text '^10.0 ms .* usleep < hold_lock < main$'
}

test_preemption_is_kept_apart_from_blocking() {
    sonde boot --add "$WORKLOADS/split" --out . \
        -c 'profile -q -t context_switch -o two.sonde -- sh -c "split 20 & split 20; wait"'
    sonde report two.sonde --waits --name split --json >waits.json
    expect_equal "$(jq .blocked.total_ns waits.json)" 0
    # Each waits while the other runs, but for the last time slice.
    expect_between "$(jq .preempted.total_ns waits.json)" 32000000 41000000
}

test_faults_by_stack_and_mapping() {
    expect_equal "$(ask '[.stacks[0].stack[0], .stacks[0].total, .mappings[0].write]' \
        report "$FIXTURES/counts.sonde" --faults)" '["cause_faults",300,300]'
}

test_files_by_path() {
    expect_equal "$(ask '[.files[] | [.path, .opens, .reads, .bytes_read, .writes, .bytes_written,
        .errors]]' report "$FIXTURES/files.sonde" --files)" \
        '[["/tmp/notes",1,4,1000,10,1000,0],["/tmp/missing",1,0,0,0,0,1]]'
}

test_spans_and_instants() {
    expect_equal "$(ask '[(.spans[], .instants[]) | [.name, .count]]' \
        report "$FIXTURES/counts.sonde" --spans)" '[["step",7],["tick",5]]'
    expect_between "$(jq '.spans[0].mean_cost' answer.json)" 10000 10600
}

test_run_times_by_thread() {
    expect_between "$(ask '.threads[0].run_ns' report "$FIXTURES/lock.sonde" --stat)" 40000000 40100000
    expect_equal "$(jq '[(.threads | length), ([.threads[].run_ns] | add) == .totals.run_ns]' -c \
        answer.json)" '[2,true]'
}

test_the_json_dump_gives_the_same_answers() {
    local view
    sonde export "$FIXTURES/counts.sonde" --to json -o counts.json
    for view in --tree --memory --syscalls --faults --waits --spans --stat; do
        sonde report "$FIXTURES/counts.sonde" "$view" >binary
        sonde report counts.json "$view" >dump
        diff binary dump
    done
}

test_missing_events_say_how_to_record_them() {
    sonde report "$FIXTURES/split.sonde" --waits >text
    expect_match text 'Record with -t context_switch'
    expect_equal "$(ask .syscalls report "$FIXTURES/split.sonde" --syscalls)" '[]'
    expect_status 1 sonde annotate "$FIXTURES/split.sonde" main --weight faults
    expect_match stderr "nothing to weigh for 'faults'"
}

run_tests
