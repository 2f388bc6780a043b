#!/usr/bin/env bash
# Every type of event, with its fields, and in exactly the right number.
# shellcheck disable=SC2016 # the variables in single quotes are jq's
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

test_every_type_has_its_fields_and_its_stack() {
    boot <<'E'
echo hello >file
profile -t all -F 20000 -o all.json sh -c 'cat file >copy; counts syscalls 2 faults 2 switches 2 \
    allocations 2 reads 2 signposts 2 spans 2 processes 2 2; true'
E
    expect_true all.json '.events | map(.type) | unique | length == 22'
    expect_true all.json '.events | all(has_all(["pid", "tid", "timestamp", "lost_samples", "stack",
        "time_ns", "cpu", "kernel_frames"])) and (map(.time_ns) | . == sort)'
    expect_true all.json '(of("malloc") | map(select(.size == 48).ptr)) as $taken |
        ($taken | length) == 2 and $taken - (of("free") | map(.ptr)) == []'
    expect_true all.json 'of("mmap") | any((.name | endswith("/counts")) and (.build_id | length) == 40 and
        .size > 0 and has_all(["ptr", "offset"]))'
    expect_true all.json 'of("munmap") | any(.size == 8192)'
    expect_true all.json '.events[0].pid as $shell | of("process_create") |
        any(.parent_pid == $shell and .executable == "/bin/sh")'
    expect_true all.json 'of("process_exit") | map(select(.status == 7)) | length == 2'
    expect_true all.json '(of("thread_create") | map(select(.tid != .pid))) as [$thread] |
        $thread.parent_tid == $thread.pid and (of("thread_exit") | any(.tid == $thread.tid))'
    expect_true all.json 'of("context_switch") | all(has_all(["next_pid", "next_tid"])) and
        any(.reason == "blocked" and .resumed_ns - .time_ns >= 900000)'
    expect_true all.json '[of("kmalloc", "kfree") | all(.ptr > 0 and .size > 0)] == [true, true]'
    expect_true all.json 'of("page_fault") | any(.access == "write" and .address % 4096 == 0)'
    expect_true all.json 'of("syscall") | all(has("number")) and
        any(.duration_ns >= 1000000 and .result == 0) and any(has("result") | not)'
    expect_true all.json '[.strings[of("signpost")[].arg1]] | sort ==
        ["step", "step", "step", "step", "tick", "tick"]'
    expect_true all.json '.strings as $strings | of("filesystem") |
        map(select($strings[.filename_index] | test("/(file|copy)$")) | select(has("durationNs"))) |
        map(.fs_event_type) | unique == ["close", "open", "read", "write"]'

    local pair
    for pair in malloc:allocations free:allocations page_fault:faults syscall:syscalls \
        context_switch:switches kmalloc:processes kfree:processes filesystem:reads signpost:spans; do
        expect_match <(folded all.json "${pair%:*}") ";do_share;(.*;)?cause_${pair#*:}[; ]"
    done
}

test_only_the_chosen_types_and_the_ones_always_on() {
    boot <<'E'
profile -o default.json counts allocations 1 signposts 1 spans 200
profile -o chosen.json -t malloc -t page_fault,syscall counts allocations 1 signposts 1 spans 200
E
    local optional='[.events[].type | select(test("map|process|thread") | not)] | unique'
    expect_true default.json "$optional"' == ["sample", "signpost"]'
    expect_true chosen.json "$optional"' == ["malloc", "page_fault", "signpost", "syscall"]'
}

# expect_exact_counts CPUS
expect_exact_counts() {
    local syscalls faults others switches
    syscalls=$(scaled 20000 100000) faults=$(scaled 2000 10000) others=$(scaled 2000 50000)
    switches=$(scaled 100 2000)
    record --cpus "$1" -t all -F 10000 -o counts.sonde -- "$WORKLOADS/counts" syscalls "$syscalls" \
        faults "$faults" waits "$switches" allocations "$others" reads "$others" 4

    expect_equal "$(lost counts.sonde)" 0
    expect_between "$(count counts.sonde sample)" 50 1000000
    expect_equal "$(folded counts.sonde syscall | total ';cause_syscalls;getppid')" "$syscalls"
    expect_equal "$(folded counts.sonde page_fault | total ';cause_faults[; ]')" "$faults"
    expect_equal "$(count counts.sonde malloc) $(count counts.sonde free)" "$others $others"
    expect_equal "$(folded counts.sonde filesystem | total ';cause_reads;read')" "$others"
    sonde report counts.sonde --waits --function cause_waits --json >waits
    expect_equal "$(jq .blocked.count waits)" "$switches"
}

test_counts_are_exact_on_one_cpu() {
    expect_exact_counts 1
}

test_counts_are_exact_on_four_cpus() {
    expect_exact_counts 4
}

run_tests
