#!/usr/bin/env bash
# The reports on interrupts, wake-ups and locks, over stories whose answers are worked out by hand.
# shellcheck source=tests/latency/story.sh
source "$(dirname "$0")/story.sh"

test_a_handlers_time_leaves_out_those_nested_in_it() {
    story a.json <<'END'
0 0 1 interrupt disk 100
10 0 1 interrupt timer 30
20 1 2 interrupt timer 5
50 0 1 interrupt timer 7
200 0 1 interrupt disk 10
300 0 1 unmasks 40
400 0 2 unmasks 90
500 0 2 unmasks 1
600 0 1 interrupt disk
END
    expect_report a.json --interrupts -- '.interrupts | map([.name, .count, .unfinished, .total, .median, .worst, .worst_at_ns])' \
        '[["disk",3,1,73000,10000,63000,0],["timer",3,0,42000,7000,30000,10000]]'
    expect_report a.json --interrupts -- '.interrupts_off | map([.stack[0], .count, .worst_ns, .worst_at_ns])' \
        '[["in_mid",2,90000,310000],["in_low",1,40000,260000]]'
}

test_a_wakeup_has_its_delay_its_waker_and_what_ran_meanwhile() {
    story a.json <<'END'
0 0 3 blocks 1
10 0 1 interrupt timer 5
11 0 1 wakes 3 timer
12 0 1 wakes 3 timer
40 0 1 yields 2
100 0 2 blocks 3
110 0 3 blocks 1
120 0 1 wakes 3
122 0 1 yields 3
130 0 3 wakes 2
135 0 3 sample
END
    expect_report a.json --wakeups -- '.wakeups | map([.name, .priority, .count, .unmeasured, .median_ns, .worst_ns, .worst.unfinished])' \
        '[["high",3,3,1,2000,89000,false],["mid",2,1,0,5000,5000,true]]'
    expect_report a.json --wakeups --tid 3 -- '.wakeups | map(.worst | .waker.name, (.meanwhile | map([.name, .total_ns])))' \
        '["timer",[["mid",60000],["low",25000],["timer",4000]]]'
    sonde export a.json --to chrome >trace.json
    expect_equal "$(jq -c '[.traceEvents[] | select(.ph == "s" or .ph == "f") | [.ph, .id, .ts + 0, .tid < 5]]' trace.json)" \
        '[["s",1,11,false],["f",1,100,true],["s",2,120,true],["f",2,122,true]]'
}

test_an_inversion_has_its_three_threads_and_its_length() {
    story a.json <<<"$INVERSION"
    expect_report a.json --locks -- '.inversions | map([.lock.name, .waiter.name, .holder.name, .runner.name, .worst_ns, .waited_ns])' \
        '[["bus","high","low","mid",450000,600000]]'
    expect_report a.json --locks -- '.locks | map([.name, .taken, .held_ns, .waits, .waited_ns, (.stacks[] | .waiter.stack, .holder.stack)])' \
        '[["bus",2,680000,1,600000,["in_high"],["in_low"]]]'
    sonde report a.json --elf a.json.nm --locks >text
    expect_match text '^Priority inversion of 450.*: high \(tid 3\) waited for low \(tid 1\) while mid'
}

test_a_holder_that_inherits_the_priority_is_no_inversion() {
    sed '/wait bus/a 20 0 1 priority 3' <<<"$INVERSION" | story a.json
    expect_report a.json --locks -- .inversions '[]'
}

test_why_follows_the_chain() {
    story a.json <<<"$INVERSION"
    expect_report a.json --why 300us --tid 3 -- '.wait | [.at_ns, .total_ns, ([.phases[].total_ns] | add)]' '[20000,600000,600000]'
    expect_report a.json --why 300us --tid 3 -- '.wait.phases | max_by(.total_ns).text' \
        '"For 450 us, in 2 stretches, it was blocked in in_high, on bus, held by low (tid 1), which was preempted by mid (tid 2), until mid (tid 2) blocked."'
    expect_report a.json --why 650us --tid 3 -- .wait null
    expect_status 2 sonde report a.json --why 1us
    expect_match stderr 'needs one thread'
    expect_status 1 sonde report a.json --why 1us --tid 9
    expect_match stderr 'no thread 9'
    expect_status 1 sonde report a.json --why 1s --tid 3
    expect_match stderr 'lasts only 700'
}

DEADLOCK='0 0 1 taken a
1 1 2 taken b
2 2 3 taken c
3 0 1 wait b
4 1 2 wait c
5 2 3 wait a
9 3 4 wait a'

test_a_deadlock_has_its_cycle_and_no_bystander() {
    story a.json <<<"$DEADLOCK"
    expect_report a.json --locks -- '.deadlocks | map(.at_ns, (.cycle[] | [.waiter.name, .lock.name, .holder.name]))' \
        '[5000,["high","a","low"],["low","b","mid"],["mid","c","high"]]'
    expect_report a.json --why 6us --tid 1 -- '.wait | [.unfinished, .phases[-1].deadlock]' '[true,true]'
}

test_a_cycle_that_a_timeout_breaks_is_no_deadlock() {
    story a.json <<<"$DEADLOCK"$'\n10 1 2 stopped_waiting c'
    expect_report a.json --locks -- .deadlocks '[]'
}

# Mid's events are lost: low's release on another CPU, and mid's own taking, may be among them.
test_a_lost_event_leaves_the_holder_unknown() {
    story a.json <<'END'
0 0 1 taken bus
5 2 4 wait bus
10 1 0 lost lock 10
15 0 1 taken log
30 0 3 wait bus
32 0 2 wait log
40 0 3 taken bus
41 0 2 taken log
END
    expect_report a.json --locks -- '.locks | map([.name, .waits, .unknown_waits, .waited_ns, .stacks[].holder.name])' \
        '[["bus",2,1,10000,"unknown"],["log",1,0,9000,"unknown"]]'
}

test_a_lost_switch_leaves_a_delay_unknown() {
    story a.json <<'END'
0 0 3 blocks 1
10 0 1 wakes 3
20 0 0 lost context_switch 10
90 0 1 yields 3
END
    expect_report a.json --wakeups -- '.wakeups | map([.count, .unmeasured, .worst_ns])' '[[1,1,null]]'
}

test_a_release_at_the_time_of_the_next_taking_ends_the_right_hold() {
    story a.json <<'END'
0 1 1 taken big spinlock
5 0 2 wait big spinlock
10 0 2 taken big spinlock
10 1 1 released big spinlock
20 0 2 blocks 3
50 0 3 released big spinlock
90 0 3 sample
END
    expect_report a.json --locks -- '.locks | map([.held_ns, .worst_hold_ns, .stacks[0].holder.name])' '[[50000,40000,"low"]]'
}

test_each_figure_is_a_budget() {
    story a.json <<<"$INVERSION"$'\n701 0 3 unmasks 9'
    cat >budgets <<'END'
interrupts <= 2
interrupt-time <= 52us
interrupt-median timer <= 2,000
interrupt-max d* <= 0.05ms
interrupts-off-max <= 9us
wakeup-median high <= 1us
wakeup-max <= 3us
lock-wait bus <= 600us
lock-wait-max <= 600us
lock-hold-max bus <= 600us
inversions <= 1
deadlocks <= 0
END
    expect_status 0 sonde check budgets a.json --json
    expect_equal "$(jq -c '[.budgets[] | .measured == .limit] | [length, all]' stdout)" '[12,true]'
    echo 'lock-wait bus <= 1s' >budgets
    expect_status 0 sonde check budgets a.json --update
    expect_match budgets '^lock-wait bus <= 600,000ns$'
    expect_status 0 sonde check budgets a.json
    echo 'inversions <= 0' >budgets
    expect_status 1 sonde check budgets a.json
}

# expect_unmeasured STORY BUDGET REGEX
expect_unmeasured() {
    story a.json <<<"$1"
    echo "$2" >budgets
    expect_status 1 sonde check budgets a.json --json
    expect_match stdout "$3"
}

test_a_budget_needs_evidence() {
    expect_unmeasured "$INVERSION"$'\n701 0 0 lost lock 1' 'deadlocks <= 0' 'lock events? w.* lost'
    expect_unmeasured "$INVERSION"$'\n701 0 3 interrupt disk' 'interrupt-max <= 1s' 'not seen to end'
    expect_unmeasured "$INVERSION" 'interrupts-off-max <= 1s' 'no interrupts_off events'
    expect_unmeasured "$INVERSION" 'lock-wait bos <= 1s' "did you mean 'bus'"
    expect_unmeasured '0 0 1 wait mail queue' 'deadlocks <= 0' 'a hook may be missing'
}

test_a_queue_is_shown_without_a_holder() {
    story a.json <<<$'0 0 1 wait mail queue\n50 0 1 sample'
    sonde report a.json --locks >answer
    expect_match answer 'waiter '
    expect_no_match answer 'holder '
}

test_diff_shows_what_changed() {
    story old.json <<<"${INVERSION/0 0 1 taken bus/0 0 1 taken bus$'\n'0 0 1 priority 3}"$'\n700 0 3 sample'
    story new.json <<<"${INVERSION/disk 50/disk 80}"$'\n700 0 3 sample'
    sonde diff old.json new.json --json >diff.json
    expect_equal "$(jq -c '.latencies | map(select(.change != 0) | [.quantity, .name, .change])' diff.json)" \
        '[["inversions","",1],["interrupt-max","disk",30000],["interrupt-median","disk",30000],["interrupt-time","disk",30000]]'
}

test_names_from_the_port_reach_reports_and_the_dump() {
    cat >a.json <<'END'
{"strings":[],"sonde":{"version":1,"marks":[{"type":"name","of":"syscall","number":5,"name":"read"},
{"type":"name","of":"interrupt","number":9,"name":"uart"},{"type":"name","of":"object","number":64,"name":"mail"}]},"events":[
{"type":"syscall","number":5,"time_ns":1},{"type":"syscall","number":6,"time_ns":2},{"type":"interrupt","number":9,"time_ns":3},
{"type":"lock","phase":"wait","kind":"queue","lock":64,"time_ns":4}]}
END
    sonde export a.json --to json >again.json
    expect_equal "$(sonde script again.json --json | jq -sc 'map(.name)')" '["read","syscall_6","uart","mail"]'
}

run_tests
