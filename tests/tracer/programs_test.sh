#!/usr/bin/env bash
# Traces of programs on the reference kernel, and what the reading commands make of a trace.
# shellcheck source=tests/tracer/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    sonde trace -o ten.sonde -- "$KERNELS/workload" 10 more
    sonde trace -o eleven.sonde -- "$KERNELS/workload" 11 more
    trace_tasks calm riscv64
    trace_tasks preempted riscv64
}

test_stacks_stay_right_through_fork_signals_longjmp_and_threads() {
    folded "$FIXTURES/ten.sonde" --weight calls >entered
    for path in 'fork_one;in_child' 'fork_other;in_other_child' after_jump 'signal_self;.*;on_signal'; do
        expect_match entered "^workload;_start;.*;main;do_more;$path 10$"
    done
    expect_match entered '^workload;[a-z_0-9]*clone3?;start_thread;in_thread 10$'
    expect_match entered '^workload;_start;.*;main;do_more;fork_one;.*;syscall_entry;trap_syscall;sys_clone 10$'
    expect_equal "$(sonde report "$FIXTURES/ten.sonde" --json |
        jq '.functions[] | select(.name == "own_fibonacci") | .calls')" $((10 * 465))
}

test_recursion_that_ends_in_a_tail_call_needs_no_guess() {
    sonde trace -o sort.sonde -- "$KERNELS/workload-static" 3
    expect_status 0 sonde report sort.sonde
    expect_no_match stdout 'guessed wrong'
    expect_equal "$(sonde report sort.sonde --by thread --name workload-static --json | jq '.threads | length')" 1
}

test_several_cpus_are_all_traced() {
    sonde trace --cpus 3 -o three.sonde -- "$KERNELS/workload-static" 10 more
    expect_equal "$(sonde report three.sonde --by cpu --json | jq '.cpus | length')" 3
    local own='[.functions[] | select(.name | test("^(own|in)_")) | select(.kernel | not) | [.name, .self, .calls]] | sort'
    expect_equal "$(sonde report three.sonde --json | jq -c "$own")" \
        "$(sonde report "$FIXTURES/ten.sonde" --json | jq -c "$own")"
    expect_equal "$(sonde report three.sonde --json | jq .trust.broken)" 0
}

test_a_second_cpu_that_runs_the_firsts_code_keeps_its_own_stack() {
    local kernel=$ROOT/build/tests/machine/split-riscv64.elf
    # shellcheck disable=SC2046 # a list of words
    expect_status 124 sonde trace -o two.sonde --elf "$kernel" --timeout 2 -- $(qemu_for riscv64) \
        -smp 2 -nic none -kernel "$kernel"
    folded two.sonde --weight calls >entered
    expect_match entered '^kernel;_start;kernel_main 2$'
    expect_no_match entered '^kernel;[^[_]|kernel_main.*kernel_main'
    expect_equal "$(sonde report two.sonde --interrupts --json | jq '.interrupts | length')" 0
}

test_lines_and_instructions_have_exact_counts() {
    sonde annotate "$FIXTURES/ten.sonde" own_fill --json >fill.json
    expect_equal "$(jq -c '[.functions[0].instructions[].self | select(. > 0)] | unique' fill.json)" '[10,5000]'
    expect_equal "$(jq '.functions[0].self' fill.json)" \
        "$(sonde report "$FIXTURES/ten.sonde" --json | jq '.functions[] | select(.name == "own_fill") | .self')"
    expect_status 0 sonde report "$FIXTURES/ten.sonde" --by line --user
    expect_match stdout 'workload.c:[0-9]+ +own_fill'
    expect_status 1 sonde report "$FIXTURES/ten.sonde" --by line --name workload
    expect_match stderr 'over all threads'
}

test_a_time_range_is_answered_by_the_samples_or_refused() {
    expect_status 0 sonde report "$FIXTURES/calm.sonde" --from 1ms --json
    expect_equal "$(jq -r .weight stdout)" samples
    expect_status 1 sonde report "$FIXTURES/calm.sonde" --from 1ms --weight calls
    expect_match stderr 'sums over the whole run'
}

test_the_samples_agree_with_the_counts() {
    local share='.functions[] | select(.name == "spin") | .self_share'
    local counted
    counted=$(sonde report "$FIXTURES/preempted.sonde" --json | jq "$share")
    expect_between "$(sonde report "$FIXTURES/preempted.sonde" --weight samples --json | jq "($share) / $counted")" 0.95 1.05
}

test_the_dump_keeps_a_trace_whole() {
    sonde export "$FIXTURES/preempted.sonde" --to json -o dump.json
    for view in --calls --interrupts --tree; do
        diff <(sonde report "$FIXTURES/preempted.sonde" $view) <(sonde report dump.json $view)
    done
}

test_budgets_hold_to_the_last_instruction() {
    printf '%s\n' 'calls spin <= 18000' 'instructions spin <= 306000' 'call-max spin <= 43' >budgets
    expect_status 0 sonde check budgets "$FIXTURES/preempted.sonde"
    for line in 'calls spin <= 17999' 'instructions spin <= 305999' 'call-max spin <= 42'; do
        echo "$line" >budgets
        expect_status 1 sonde check budgets "$FIXTURES/preempted.sonde"
        expect_match stdout '[Oo]ver|OVER'
    done
}

test_a_call_that_never_returned_passes_no_budget() {
    echo 'call-max task_a <= 1000000000' >budgets
    expect_status 1 sonde check budgets "$FIXTURES/preempted.sonde"
    expect_match stderr 'no call of it was seen to return'
}

test_a_gate_on_one_function_ignores_interrupts_and_sees_more_work() {
    expect_status 1 sonde diff "$FIXTURES/calm.sonde" "$FIXTURES/preempted.sonde" --fail-above 0.1%
    expect_status 0 sonde diff "$FIXTURES/calm.sonde" "$FIXTURES/preempted.sonde" --function escape --fail-above 0%
    expect_status 1 sonde diff "$FIXTURES/ten.sonde" "$FIXTURES/eleven.sonde" --function own_fibonacci --fail-above 9.9%
    expect_status 0 sonde diff "$FIXTURES/ten.sonde" "$FIXTURES/eleven.sonde" --function own_fibonacci --fail-above 10.1%
}

test_start_leaves_out_the_boot_and_keeps_its_frames() {
    local kernel=$ROOT/build/tests/machine/fragile-riscv64.elf
    for name in one two; do
        # shellcheck disable=SC2046 # a list of words
        expect_status 0 sonde trace -o $name.sonde --elf "$kernel" --timeout 120 --expect 'ready> ' --start \
            --send work --expect 'ready> ' -- $(qemu_for riscv64) -nic none -kernel "$kernel"
    done
    cmp one.sonde two.sonde
    folded one.sonde >stacks
    expect_match stacks '^kernel;_start;kernel_main;obey'
    expect_no_match stacks 'unknown|^kernel;_start [0-9]'
}

test_a_crash_has_exact_stacks_and_the_last_calls() {
    for cpu in riscv64 cortex-m; do
        local kernel=$ROOT/build/tests/machine/fragile-$cpu.elf
        # shellcheck disable=SC2046 # a list of words
        expect_status 125 sonde trace -o dead.sonde --elf "$kernel" --timeout 120 --expect 'ready> ' \
            --send nested -- $(qemu_for $cpu) -nic none -kernel "$kernel"
        expect_match stderr '^  planted_fault +[a-z/]*fragile.c:[0-9]+'
        expect_match stderr '^  obey +[a-z/]*fragile.c:[0-9]+'
        expect_status 0 sonde report dead.sonde --crash
        expect_match stdout '^  call to planted_fault, from obey$'
        expect_match stdout '^  trap to [a-z_]+, from planted_fault$'
    done
}

test_a_forked_process_has_no_trap_between_its_own_frames() {
    expect_status 125 sonde trace -o dead.sonde -- /bin/sh -c '(echo panic >/sys/kernel/crash); true'
    sonde report dead.sonde --crash | sed -n '/^CPU 0:/,/^$/p' >dying
    expect_match dying '^  __libc_start_main '
    expect_equal "$(grep -c 'a trap' dying)" 1
}

test_a_killed_qemu_leaves_what_was_counted() {
    local kernel=$KERNELS/calm-riscv64.elf
    # shellcheck disable=SC2046 # a list of words
    sonde trace -o killed.sonde --elf "$kernel" --timeout 120 --expect never -- $(qemu_for riscv64) \
        -nic none -icount shift=0,sleep=on -pidfile qemu.pid -kernel "$kernel" >console 2>messages &
    for _ in $(seq 2000); do
        if grep -q 'done 0' console; then break; fi
        sleep 0.02
    done
    kill -KILL "$(cat qemu.pid)"
    wait $! && fail 'a killed QEMU is no success'
    diff <(folded killed.sonde | grep ';work') <(folded "$FIXTURES/calm.sonde" | grep ';work')
}

run_tests
