#!/usr/bin/env bash
# A program's cost is the same whatever is recorded, and is what a trace counts without the profiler.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

WORK=$ROOT/build/tests/workloads/x86_64/kernel_work
SETTINGS=('-t all -F 100000' '-t all --unwind dwarf --buffer 128K')
((${FULL:-0} == 0)) || SETTINGS+=('-F 100000' '-t all --buffer 32K' '-t all --unwind dwarf' '-t '{all,syscall,filesystem,context_switch,page_fault,kmalloc\,kfree,lock,wakeup,interrupt})

# cost_of KIND OPTION...
cost_of() {
    sonde record -o run.sonde "${@:2}" -- "$WORK" "$1" 2>/dev/null
    sonde report --stat --json run.sonde | jq '[.threads[].run_ns] | add'
}

traced() {
    sonde trace -o trace.sonde -- "$WORK" "$1" 2>/dev/null
    sonde report --json --name kernel_work trace.sonde | jq .total
}

# Within 0.5%.
expect_close() {
    expect_between "$1" $(($2 * 995 / 1000)) $(($2 * 1005 / 1000))
}

test_what_is_recorded_does_not_move_the_cost() {
    local kind setting plain
    for kind in syscalls switches files faults; do
        plain=$(cost_of "$kind" -F 100)
        for setting in "${SETTINGS[@]}"; do
            echo "$kind $setting"
            # shellcheck disable=SC2086 # a list of words
            expect_close "$(cost_of "$kind" $setting)" "$plain"
        done
    done
}

test_the_cost_is_what_a_trace_counts() {
    local kind
    for kind in syscalls switches files faults; do
        echo "$kind"
        expect_close "$(cost_of "$kind")" "$(traced "$kind")"
    done
}

# Only a thread's last switch comes after its last reading.
test_a_process_pays_for_its_own_end() {
    local crowd
    crowd=$(traced 300)
    expect_between "$(cost_of 300)" $((crowd * 98 / 100)) $((crowd * 102 / 100))
}

test_what_probes_leave_in_a_cost_is_within_the_stated_interval() {
    echo 'void *malloc(unsigned long), *volatile kept; int main(void) { for (int i = 0; i < 2000; i++) kept = malloc(1000); }' >leak.c
    x86_64-linux-gnu-gcc -O2 leak.c -o leak
    sonde record -o plain.sonde -- ./leak
    sonde record -o probed.sonde -t sample,malloc,free -- ./leak
    expect_status 1 sonde diff plain.sonde probed.sonde --fail-above 0%
    expect_match stderr 'not measured: the growth lies between -'
    expect_status 1 sonde diff probed.sonde plain.sonde --fail-above 0%
    expect_match stderr 'not measured: the growth lies between -'
}

test_leaving_out_children_passes_no_gate() {
    sonde record -o old.sonde -- "$WORK" switches
    sonde record -o new.sonde --no-children -- "$WORK" switches
    expect_status 1 sonde diff old.sonde new.sonde --fail-above 1%
    expect_match stderr 'only the new one leaves out children'
}

test_all_of_a_crowds_time_is_its_cost_or_the_profilers() {
    sonde record -o run.sonde -- "$WORK" 400 2>/dev/null
    expect_between "$(sonde info run.sonde --json | jq '1000 * (.run_ns + .overhead_ns) / .duration_ns | floor')" 970 1000
}

test_the_profilers_work_grows_only_with_the_processes() {
    local count totals=()
    for count in 200 400; do
        sonde record -o run.sonde -- "$WORK" "$count" 2>/dev/null
        totals+=("$(sonde info run.sonde --json | jq .overhead_ns)")
    done
    expect_between "${totals[1]}" "${totals[0]}" $((totals[0] * 21 / 10))
}

run_tests
