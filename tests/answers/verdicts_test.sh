#!/bin/bash
# No verdict passes a regression that lies in the part of a recording that is missing: see flawed.c.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

FLAWS=(none lost overwritten damaged cut-short unrecorded unseen broken-stacks cut-stacks unnamed-stacks
    no-stacks lost-run-time never-stopped crashed failed timed-out panicked)
# A tracer has no buffer to fill, and no hook to lack.
TRACE_FLAWS=(none damaged cut-short broken-stacks cut-stacks unnamed-stacks crashed failed timed-out panicked)
TRACE_WEIGHTS=({instructions,calls}{,' --function work'} executions)
OLD=$FIXTURES/old.sonde BUDGETS=$FIXTURES/budgets
NAMES=(--elf "$FIXTURES/kernel.nm")

flawed() {
    "$ROOT/build/tests/answers/flawed" "$@"
}

known() {
    flawed | sed -n "s/^$1 //p"
}

setup() {
    local flaw
    printf '%016x T %s\n' 0x1000 main 0x2000 work 0x3000 leaf 0x4000 other 0x5000 _etext >kernel.nm
    flawed none 0 >old.sonde
    for flaw in "${FLAWS[@]}"; do flawed "$flaw" 4 >"$flaw.sonde"; done
    printf '%s <= 0\n' instructions span{,-mean,-max}' round' syscalls{,' getpid'} \
        {faults,switches,{,kernel-}{allocations,leaked}}{,' work'} {,kernel-}peak-heap \
        interrupt{s,-time,-median,-max,s-off-max} wakeup-{median,max} lock-{wait,wait-max,hold-max} \
        inversions deadlocks >budgets
    sonde check budgets old.sonde --update "${NAMES[@]}"
    printf '%s <= 50%%\n' 'share work' 'self-share leaf' >>budgets

    flawed none 0 trace >old.trace
    for flaw in "${TRACE_FLAWS[@]}"; do flawed "$flaw" 4 trace >"$flaw.trace"; done
    printf '%s <= 0\n' instructions{,' work'} {calls,call-max}' leaf' >trace.budgets
    sonde check trace.budgets old.trace --update "${NAMES[@]}"
}

# passing BUDGETS FILE: the quantities that pass.
passing() {
    ask '[.budgets[] | select(.verdict == "ok").name]' check "$1" "$FIXTURES/$2" "${NAMES[@]}"
}

expect_no_pass() {
    expect_status 1 sonde diff "$@" --fail-above 1% "${NAMES[@]}"
    cat stdout stderr >said
    expect_match said '^(Failed|Not measured): |cannot be compared: '
}

test_the_table_has_every_quantity() {
    expect_equal "$({ cut -d ' ' -f 1 "$BUDGETS" "$FIXTURES/trace.budgets"; printf '%s\n' lost status; } | sort -u)" \
        "$(known quantity | sort)"
}

test_the_unchanged_run_passes_everything() {
    local weight
    sonde check "$BUDGETS" "$OLD" "${NAMES[@]}"
    for weight in $(known weight); do
        sonde diff "$OLD" "$OLD" --weight "$weight" --fail-above 0% "${NAMES[@]}"
    done
    sonde check "$FIXTURES/trace.budgets" "$FIXTURES/old.trace" "${NAMES[@]}"
    for weight in "${TRACE_WEIGHTS[@]}"; do
        # shellcheck disable=SC2086 # a list of words
        sonde diff "$FIXTURES"/old.trace{,} --weight $weight --fail-above 0% "${NAMES[@]}"
    done
}

test_no_quantity_passes_with_any_flaw() {
    local flaw
    for flaw in "${FLAWS[@]}"; do
        expect_equal "$flaw $(passing "$BUDGETS" "$flaw.sonde")" "$flaw []"
    done
    for flaw in "${TRACE_FLAWS[@]}"; do
        expect_equal "$flaw $(passing "$FIXTURES/trace.budgets" "$flaw.trace")" "$flaw []"
    done
    expect_equal "$(ask '[.budgets[].verdict] | unique' check "$BUDGETS" "$FIXTURES/none.sonde" \
        "${NAMES[@]}")" '["over"]'
    expect_equal "$(ask '[.budgets[].verdict] | unique' check "$FIXTURES"/{trace.budgets,none.trace} \
        "${NAMES[@]}")" '["over"]'
}

test_loss_and_status_pass_only_where_they_are_known_to_be_0() {
    local flaw
    printf '%s <= 0\n' lost status >budgets
    for flaw in {lost,overwritten,damaged}:status cut-short: {crashed,failed,timed-out,panicked}:lost; do
        expect_equal "${flaw%:*}:$(passing budgets "${flaw%:*}.sonde" | jq -r '.[]')" "$flaw"
    done
}

test_no_weight_passes_with_any_flaw() {
    local flaw weight
    for flaw in "${FLAWS[@]}"; do
        for weight in $(known weight); do
            expect_no_pass "$OLD" "$FIXTURES/$flaw.sonde" --weight "$weight"
        done
    done
    for flaw in "${TRACE_FLAWS[@]}"; do
        for weight in "${TRACE_WEIGHTS[@]}"; do
            # shellcheck disable=SC2086 # a list of words
            expect_no_pass "$FIXTURES"/{old,"$flaw"}.trace --weight $weight
        done
    done
}

# with_profiler FILE RATE NS: the old recording, as if sampled at that rate for that much overhead.
with_profiler() {
    sonde export "$OLD" --to json | jq --argjson rate "$2" --argjson ns "$3" '.sonde.rate_hz = $rate |
        (.. | objects | select(.type == "run_time" and .total_ns > 0)) |=
            (.total_ns += $ns | .total_overhead_ns = $ns)' >"$1"
}

# The cost is 200,000,000 in each, and they have malloc events.
test_what_the_profiler_cannot_keep_out_bounds_the_verdict() {
    with_profiler same.json 1000 0
    with_profiler faster.json 2000 100000000
    with_profiler dearer.json 1000 2000000000
    expect_status 1 sonde diff faster.json same.json --fail-above 2%
    expect_match stdout 'cannot keep out, the change is from -0.01% to \+2.01%'
    expect_match stderr 'not measured: .* the profiler did more in one run'
    expect_status 0 sonde diff faster.json same.json --fail-above 2.1%
    expect_status 0 sonde diff same.json faster.json --fail-above 0.02%
    expect_status 1 sonde diff same.json dearer.json --fail-above 0.1%
    expect_status 1 sonde diff faster.json same.json --weight syscall-time --fail-above 50%
    expect_match stderr 'record both with the same options'
    echo 'instructions <= 200,100,000' >budgets
    expect_status 0 sonde check budgets same.json
    expect_status 1 sonde check budgets dearer.json
    expect_match stderr 'lies between 199,600,000 and 200,400,000'
}

test_a_quantity_under_a_function_is_an_interval() {
    local flaw
    printf '%s\n' 'faults work <= 103' 'faults work <= 104' 'faults work <= 99' 'share work <= 50%' >budgets
    for flaw in {broken,cut,unnamed,no}-stacks; do
        expect_equal "$(ask '[.budgets[0] | .least, .most] + [.budgets[].verdict]' \
            check budgets "$FIXTURES/$flaw.sonde" "${NAMES[@]}")" '[100,104,"error","ok","over","error"]'
        expect_equal "$(ask '.faults.functions[] | select(.name == "work").total |
            [.old, .new_least, .new_most, .real]' diff "$OLD" "$FIXTURES/$flaw.sonde" "${NAMES[@]}")" \
            '[100,100,104,false]'
        expect_status 1 sonde diff "$OLD" "$FIXTURES/$flaw.sonde" --weight faults --function work \
            --fail-above 1% "${NAMES[@]}"
    done
    expect_status 1 sonde check budgets "$FIXTURES/broken-stacks.sonde" "${NAMES[@]}"
    expect_match stderr 'line 4: it lies between 49.02% and 50.98%, since .* 2.0% of the samples are broken'
    expect_equal "$(ask '.budgets[3] | [.least, .most] | map(. * 204 | round)' \
        check budgets "$FIXTURES/lost.sonde" "${NAMES[@]}")" '[100,104]'
}

test_runs_that_ended_differently_are_named() {
    expect_status 1 sonde diff "$OLD" "$FIXTURES/crashed.sonde" --fail-above 1% --json
    expect_equal "$(jq -r .verdict stdout)" 'not measured'
    expect_match stderr 'ended differently: .* app was killed by signal 11'
    expect_status 1 sonde diff "$FIXTURES/timed-out.sonde" "$FIXTURES/timed-out.sonde" --fail-above 1%
    expect_status 0 sonde diff "$FIXTURES/failed.sonde" "$FIXTURES/failed.sonde" --fail-above 1%
    printf '%s\n' 'status <= 1' 'instructions <= 1G' >budgets
    expect_status 0 sonde check budgets "$FIXTURES/failed.sonde"
    expect_status 1 sonde check budgets "$FIXTURES/crashed.sonde"
}

test_run_time_is_whole_without_the_last_readings() {
    echo 'instructions <= 1G' >budgets
    expect_between "$(ask .budgets[0].measured check budgets "$FIXTURES/never-stopped.sonde")" 207e6 208e6
    expect_status 0 sonde diff "$OLD" "$FIXTURES/never-stopped.sonde" --fail-above 4%
}

test_run_times_are_held_against_the_clock_and_the_samples() {
    sonde report "$OLD" "${NAMES[@]}" >text
    expect_no_match text 'by the clock|samples stand for'
    sonde export "$OLD" --to json |
        jq '(.. | objects | select(.type == "run_time").total_ns) /= 2' >halved.json
    sonde report halved.json "${NAMES[@]}" | tr -s '\n ' ' ' >text
    expect_match text 'run times add up to 100 ms, but by the clock 200 ms passed'
    expect_match text 'samples stand for 200 ms, but the threads ran for 100 ms'
}

test_an_allocator_that_reports_nothing_is_refused() {
    expect_status 1 sonde diff "$FIXTURES/unseen.sonde" "$FIXTURES/unseen.sonde" --weight live
    expect_match stderr 'the allocator is not seen'
}

test_the_page_compares_only_what_both_recorded() {
    sonde view --base "$FIXTURES/unrecorded.sonde" "$OLD" -o - | grep -A 1 'id="data"' | tail -n 1 >page.json
    jq -r '.weights[] | select(.name == "faults").whyIncomparable' page.json >why
    expect_match why 'do not both have page_fault events'
}

run_tests
