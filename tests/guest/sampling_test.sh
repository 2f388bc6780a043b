#!/usr/bin/env bash
# Samples fall where the instructions are, and get the right names.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

test_a_known_split_is_right_within_a_point() {
    record -F 100000 -o split.sonde -- "$WORKLOADS/split" 500
    folded split.sonde >stacks
    expect_between "$(total . <stacks)" 50000 55000
    expect_between "$(percent stacks ';main;one_round;sixty ')" 59 61
    expect_between "$(percent stacks ';main;one_round;thirty ')" 29 31
    expect_between "$(percent stacks ';main;one_round;ten ')" 9 11
}

# Three standard errors of a 25% share: 5.8 points in 500 samples, and 1.3 in 10,000.
test_work_with_the_samplers_own_period_is_right() {
    record -F 1000 -o periodic.sonde -- "$WORKLOADS/periodic" "$(scaled 500 10000)"
    folded periodic.sonde >stacks
    expect_between "$(percent stacks first_quarter)" "$(scaled 19.2 23.7)" "$(scaled 30.8 26.3)"
}

# Not at the top rate, where the dearer kernel samples would add a point of their own (limits.md).
test_the_kernel_gets_its_share_with_interrupts_off() {
    record -F 25000 -o stall.sonde -- "$WORKLOADS/stall" 300
    folded stall.sonde >stacks
    expect_between "$(percent stacks ';main;in_the_kernel;write;.*;stall_with_interrupts_off_')" 29 31
    expect_between "$(percent stacks ';main;in_user_mode')" 68.5 71
}

# The sleepers' timers interrupt the one busy process.
test_a_sample_in_an_interrupt_handler_shows_what_was_interrupted() {
    boot <<<"profile -F 100000 -o busy.sonde sh -c 'counts switches 1600 16 & deep 1 100; wait'"
    folded busy.sonde | grep '^deep;.*timer' >in_handler
    expect_between "$(total ';main;descend;bottom;.*_\[k\] ' <in_handler)" 5 2000
    expect_no_match in_handler ';(main|descend);[^;]*_\[k\]'
}

test_every_cpu_is_sampled() {
    record --cpus 8 -a -o all.json -- "$ROOT/build/share/sonde/$ARCH/bin/sleep" 0.5
    expect_true all.json 'of("sample") | map(.cpu) | unique == [range(8)]'
}

# Each is load for the others.
test_runs_at_the_same_time_are_identical() {
    local run pids=()
    for run in 1 2 3; do
        record -t all -F 10000 -o $run.sonde -- "$ROOT/build/share/sonde/$ARCH/bin/demo" 1 &
        pids+=($!)
    done
    for run in "${pids[@]}"; do wait "$run"; done
    expect_between "$(count 1.sonde sample)" 100 10000
    cmp 1.sonde 2.sonde
    cmp 1.sonde 3.sonde
}

test_garbage_frame_pointers_end_the_walk() {
    local name
    record -t sample,syscall -F 10000 -o garbage.json -- "$WORKLOADS/bad_frames"
    folded garbage.json >samples
    folded garbage.json syscall >syscalls
    for name in null_pointer unmapped forbidden_page kernel_text kernel_memory not_canonical \
        end_of_memory misaligned edge_of_mapping own_caller cycle; do
        expect_between "$(total ";${name}[; ]" <samples)" 16 24
        expect_equal "$(total ";${name}[; ]" <syscalls)" 1
    done
    expect_true garbage.json 'of("sample") | all(.stack[.kernel_frames:] | length <= 5)'
    expect_equal "$(lost garbage.json)" 0
}

# Every workload is linked at the same address, so a stale mapping would give a wrong name.
test_names_follow_exec_munmap_and_reused_pids() {
    local name
    for name in first second; do
        echo "#include \"workload.h\"
              void in_$name(void) { SPIN(10000000); }" |
            "$ARCH-linux-gnu-gcc" -O2 -shared -nostdlib -I"$ROOT/tests/workloads" \
                -Wl,--build-id,-e,in_$name -x c - -o $name.so
    done
    boot --append pid_max=12 --add first.so --add second.so <<E
profile -F 10000 -o exec.sonde execs 1 10000 split 10
profile -F 10000 -o unmapped.sonde libraries first.so second.so first.so
profile -F 10000 -o reused.json sh -c '$(printf 'split 1; deep 1 1; crash; %.0s' {1..4}) $(printf 'deep 1 1; split 1; %.0s' {1..6}) true'
E
    folded exec.sonde >stacks
    expect_between "$(total '^execs;.*;before_exec' <stacks)" 92 108
    expect_between "$(total '^split;.*;one_round' <stacks)" 92 108

    sonde export unmapped.sonde --to folded --elf first.so --elf second.so >stacks
    expect_between "$(total ';in_first[; ]' <stacks)" 188 212
    expect_between "$(total ';in_second[; ]' <stacks)" 92 108

    expect_true reused.json \
        'of("process_exec") | group_by(.pid) | any(map(.executable) | unique | length > 1)'
    folded reused.json >stacks
    expect_between "$(total '^split;.*;one_round' <stacks)" 88 112
    expect_between "$(total '^deep;.*;bottom' <stacks)" 88 112
    expect_no_match stacks '^deep;.*one_round|^split;.*bottom|^crash;.*(bottom|one_round)'
}

run_tests
