#!/usr/bin/env bash
# A trace of a kernel with preempted tasks has the known counts, to the last one, on every CPU.
# shellcheck source=tests/tracer/lib.sh
. "$(dirname "$0")/lib.sh"

ROUNDS=3000

# The tasks' own stacks: without their last wait, and without the traps that they took.
own_stacks() {
    folded "$@" | grep -E '^kernel;(task_|coroutine)' |
        grep -vE 'finish|;(vectors|timer_entry|call_entry|leave_trap|switch_entry)'
}

# What kernels/tasks.c says that each function is called.
known_calls() {
    local task path
    echo "kernel;coroutine 3"
    echo "kernel;coroutine;spin $((3 * ROUNDS))"
    echo "kernel;coroutine;switch_stack $((3 * ROUNDS))"
    for task in a b c; do
        echo "kernel;task_$task 1"
        echo "kernel;task_$task;work $ROUNDS"
        echo "kernel;task_$task;work;system_call $((ROUNDS / 4))"
        for path in spin switch_stack tail_calling tail_called "tail_called;leaf_$task" escape \
            "escape;"{"leaf_$task",save_point,descend{,';descend'{,';descend'{,';descend'{,';jump_to_point'}}}}}; do
            echo "kernel;task_$task;work;$path $ROUNDS"
        done
    done
}

# expect_known_counts CPU [EXTRA]: spin takes EXTRA instructions besides its loop.
expect_known_counts() {
    local cpu=$1 extra=${2:-1} ticks
    trace_tasks calm "$cpu"
    trace_tasks preempted "$cpu"
    ticks=$((16#$(sed -n 's/^ticks //p' stdout)))
    expect_between "$ticks" 1000 10000

    own_stacks preempted.sonde --weight calls | grep -v retpoline | sort >entered
    known_calls | sort | diff - entered
    diff <(own_stacks calm.sonde) <(own_stacks preempted.sonde)
    expect_equal "$(folded preempted.sonde | sed -n 's/^kernel;task_b;work;spin //p')" \
        $((ROUNDS * (2 * 11 + extra)))

    sonde report preempted.sonde --calls --json >calls.json
    expect_equal "$(jq -c '.calls[] | select(.name == "spin") | [.calls, .least, .median, .most]' calls.json)" \
        "[$((6 * ROUNDS)),$((2 + extra)),$((10 + extra)),$((42 + extra))]"
    expect_equal "$(jq '.calls[] | select(.name == "on_tick") | .calls' calls.json)" "$ticks"
    expect_equal "$(jq -c '[.trust.broken, .trust.cut]' calls.json)" '[0,0]'
    # An interrupt that struck a call, and the tasks that ran meanwhile, are no part of its cost.
    local costs='[.calls[] | select(.name | test("^(escape|descend|leaf_.)$")) | [.name, .least, .most]] | sort'
    expect_equal "$(jq -c "$costs" calls.json)" "$(sonde report calm.sonde --calls --json | jq -c "$costs")"

    sonde report preempted.sonde --interrupts --json >handlers.json
    expect_equal "$(jq '.interrupts[] | select(.name | test("^(timer_entry|vectors)$")) | .count' handlers.json)" "$ticks"
    sonde report preempted.sonde --by thread --json >threads.json
    expect_equal "$(jq -r '[.threads[].name | select(test("^(task|coroutine)"))] | sort | join(" ")' threads.json)" \
        'coroutine coroutine coroutine task_a task_b task_c'
}

test_x86_64_with_retpolines() {
    expect_known_counts x86_64
    folded preempted.sonde --weight calls >stacks
    expect_match stacks "^kernel;task_a;work;escape;__llvm_retpoline_r11 $ROUNDS$"
}

test_i386() {
    expect_known_counts i386 2
}

test_riscv64() {
    expect_known_counts riscv64
}

test_riscv32() {
    expect_known_counts riscv32
}

test_aarch64() {
    expect_known_counts aarch64
}

test_arm() {
    expect_known_counts arm
}

test_thumb_code_with_arm_handlers() {
    expect_known_counts thumb
}

test_cortex_m() {
    expect_known_counts cortex-m
}

test_tasks_whose_frames_are_copied_through_one_place() {
    trace_tasks calm riscv64
    trace_tasks copying riscv64
    diff <(own_stacks calm.sonde --weight calls) <(own_stacks copying.sonde --weight calls)
    # Where two tasks wait at one instruction, a few may go to the wrong one, but to the right function.
    local own='[.functions[] | select(.name | test("^(work|spin|escape|descend)$")) | [.name, .self]] | sort'
    expect_equal "$(sonde report copying.sonde --json | jq -c "$own")" \
        "$(sonde report calm.sonde --json | jq -c "$own")"
}

run_tests
