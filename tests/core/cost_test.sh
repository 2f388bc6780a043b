#!/usr/bin/env bash
# What events cost in the reference kernel, in exact instructions, and that the profiler knows it.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# within_budget INSTRUCTIONS BYTES TYPE "LOOP ARGUMENTS" [OPTIONS]
within_budget() {
    local instructions bytes
    read -r instructions bytes _ < <("$ROOT/meta/bench/event_cost" "${@:3}" --buffer 256K)
    expect_between "$instructions" 50 "$1"
    expect_between "$bytes" 3 "$2"
}

# Each budget is a little above the dearer of gcc 12 and gcc 14, which lay the stacks out differently.
test_a_sample_is_within_its_budget() {
    within_budget 400 10.4 sample "spin 6000" -F 100000
    within_budget 795 15.5 sample "spin 6000 vary" -F 100000
    within_budget 930 32 sample "spin 8000 vary" -F 10000
}

# The program is sonde itself. The figure is the profiler's own count, and follows that program's code.
test_a_sample_of_a_real_program_is_within_its_budget() {
    sonde record -t all -o demo.sonde -- demo 1 >/dev/null 2>&1
    sonde record -F 10000 --add demo.sonde -o real.sonde -- \
        "$ROOT/build/bin/sonde" export --to json demo.sonde >/dev/null 2>&1
    expect_between "$(sonde info --json real.sonde | jq '.overhead_ns / .events.sample | round')" 300 900
}

test_a_syscall_is_within_its_budget() {
    within_budget 432 16 syscall "syscall 20000"
}

test_a_page_fault_is_within_its_budget() {
    within_budget 335 10 page_fault "fault 20000"
    within_budget 655 15.5 page_fault "fault 20000 vary"
    within_budget 140 10 page_fault "fault 20000" --depth 0
}

test_a_context_switch_is_within_its_budget() {
    within_budget 550 12.8 context_switch "switch 5000"
}

test_a_kmalloc_is_within_its_budget() {
    within_budget 600 17.2 kmalloc "alloc 5000"
}

# cost_with "LOOP ARGUMENTS" OPTIONS...: the program's instructions, less the profiler's.
cost_with() {
    # shellcheck disable=SC2086 # a list of words
    sonde record -o run.sonde "${@:2}" -- "$ROOT/build/bench/event_loop" $1 >/dev/null 2>&1
    sonde report --stat --json run.sonde | jq '[.threads[].run_ns] | add'
}

# left_in_cost EVENTS "LOOP ARGUMENTS" OPTIONS...: what each event adds to that cost.
left_in_cost() {
    echo $((($(cost_with "${@:2}") - $(cost_with "$2" -t signpost)) / $1))
}

test_the_profilers_instructions_stay_out_of_a_programs_cost() {
    expect_between "$(left_in_cost 6200 "spin 6000" -F 100000)" -20 20
    expect_between "$(left_in_cost 20000 "syscall 20000" -t syscall)" -20 20
    expect_between "$(left_in_cost 20000 "fault 20000" -t page_fault)" -20 20
}

# Each hook is a test of the mask in memory, and the branch that follows from it.
test_a_hook_is_two_instructions_while_nothing_records() {
    local function
    for function in trap_syscall trap_page_fault kmalloc kfree; do
        objdump -d --no-show-raw-insn --disassemble="$function" \
            "$ROOT/build/share/sonde/x86_64/kernel.elf" >code
        expect_match code '<sonde_active>'
        expect_equal "$(grep -c '<sonde_active>' code)" "$(grep -cE 'testl +[$]0x.*<sonde_active>' code)"
    done
}

run_tests
