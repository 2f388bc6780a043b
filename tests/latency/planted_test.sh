#!/usr/bin/env bash
# Faults of known size, planted in the reference kernel and in the Cortex-M example, are each first
# in their report, with the right parties and within 1%.
# shellcheck source=tests/ports/lib.sh
source "$(dirname "$0")/../ports/lib.sh"

ARCH=${ARCH:-x86_64}
LATENCY=$ROOT/build/tests/workloads/$ARCH/latency
RTOS=$ROOT/build/ports/cortex-m3-rtos.elf
# shellcheck disable=SC2016 # jq's own variable
NEAR='def near($ns): if (. - $ns | fabs) <= $ns / 100 then $ns | round else . end;'

setup() {
    boot cortex-m3 "$RTOS" >rtos.log
}

# plant FAULT...
plant() {
    sonde record --arch "$ARCH" -t interrupt,wakeup,lock -o run.sonde -- "$LATENCY" "$@"
}

# expect_found INPUT VIEW FILTER EXPECTED
expect_found() {
    local input=(run.sonde) view
    [ "$1" = run ] || input=("$FIXTURES/rtos.log" --elf "$RTOS")
    read -ra view <<<"$2"
    sonde report "${input[@]}" "${view[@]}" --json >report.json
    expect_equal "$(jq -c "$NEAR $3" report.json)" "$4"
}

test_a_slow_handler_and_a_long_section_with_interrupts_off() {
    plant handler masked
    expect_found run --interrupts '.interrupts[0] | [.name, (.worst | near(3e6))]' '["timer work",3000000]'
    expect_found run --interrupts '.interrupts_off[0] | [.stack[0], (.worst_ns | near(2e6))]' \
        '["stall_with_interrupts_off",2000000]'
    # The handler's 3,000,000 instructions are no part of the thread's.
    expect_between "$(sonde info run.sonde --json | jq .run_ns)" 2100000 2200000
}

test_a_contended_lock() {
    plant contended
    expect_found run --locks '.locks[0] | [.name, .waits, (.waited_ns | near(6e6)), (.stacks[0] | .waiter.stack[1], .holder.stack[1])]' \
        '["bus",1,6000000,"waiter","holder"]'
}

test_a_priority_inversion() {
    plant inversion
    expect_found run --locks '.inversions | map([.lock.name, .waiter.priority, .runner.priority, .holder.priority, (.worst_ns | near(5e6))])' \
        '[["bus",3,2,1,5000000]]'
    local high middle
    read -r high middle < <(jq -r '.inversions[0] | "\(.waiter.tid) \(.runner.tid)"' report.json)
    expect_found run "--why 5ms --tid $high" '.wait.phases | max_by(.total_ns).chain | [.[0].party.stack[1], .[1].state, .[1].behind.tid]' \
        "[\"high\",\"preempted\",$middle]"
}

test_a_deadlock() {
    plant deadlock
    expect_found run --locks '.deadlocks | map(.cycle | map([.waiter.stack[1], .lock.name, .holder.stack[1]]))' \
        '[[["right","first","left"],["left","second","right"]]]'
}

# Each thread is woken once when it is made, and once after each time that it blocked.
test_counts_are_exact_on_one_cpu_and_on_four() {
    for cpus in 1 4; do
        sonde record --arch "$ARCH" --cpus $cpus -t interrupt,wakeup,lock -o run.sonde -- "$LATENCY" counted
        expect_found run --locks '[.trust.lost, .deadlocks, (.locks[] | select(.name == "counter") | .taken, .unknown_waits)]' '[0,[],2000,0]'
        sonde script run.sonde --event all --json >events
        expect_equal "$(jq -sc '
            def count(which): map(select(which)) | length;
            (map(select(.type == "thread_create" and .parent_tid == .pid).tid) - map(.pid)) as $threads | . as $all |
            [($threads | length), count(.type == "interrupt" and .duration_ns == null),
             ($threads[] as $tid | $all | count(.woken_tid == $tid) - count(.tid == $tid and .reason == "blocked"))]' events)" '[4,0,1,1,1,1]'
    done
}

test_a_user_sees_no_lock_of_the_kernel() {
    sonde boot --arch "$ARCH" --add "$LATENCY" --out . -c 'runas 1000 profile -t lock -o run.sonde latency contended'
    expect_found run --locks '[.locks[].kind] | unique' '["futex"]'
}

test_cortex_m_has_a_slow_handler_and_a_long_section_with_interrupts_off() {
    expect_found rtos --interrupts '.interrupts | map([.name, .count]) + [.[0].worst | near(25e5)]' '[["sensor",1],["SysTick",28],2500000]'
    expect_found rtos --interrupts '.interrupts_off[0] | [.stack[:3], (.worst_ns | near(8e5))]' \
        '[["leave_critical","calibrate","control"],800000]'
    expect_found rtos --wakeups '.wakeups[0] | [.name, (.worst_ns | near(15e5)), .worst.waker.name, .worst.meanwhile[0].name]' \
        '["cruncher",1500000,"SysTick","sensor"]'
}

test_cortex_m_has_a_contended_lock_an_inversion_and_a_deadlock() {
    expect_found rtos --locks '.locks[0] | [.name, (.waited_ns | near(7e6)), (.stacks[0] | .waiter.stack[:3], .holder.stack[:3])]' \
        '["bus",7000000,["lock","use_bus","control"],["lock","use_bus","logger"]]'
    expect_found rtos --locks '.inversions | map([.waiter.name, .runner.name, .holder.name, (.worst_ns | near(5e6))])' \
        '[["control","cruncher","logger",5000000]]'
    expect_found rtos --locks '.deadlocks | map(.cycle | map([.waiter.name, .lock.name]))' \
        '[[["cruncher","log_file"],["logger","settings"]]]'
}

test_cortex_m_waits_have_the_stack_of_their_task() {
    expect_found rtos --waits '[.blocked.stacks[].stack | index("on_pendsv"), .[-1]] | unique' '[null,"task_entry"]'
}

run_tests
