#!/bin/bash
# sonde diff on planted slowdowns. FULL=1 takes 100,000 samples of each; else 50,000.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

ROUNDS=$((${FULL:-0} ? 1000 : 500))

setup() {
    local kind extra
    # As many allocations as make 1%, whatever one costs.
    record without -- slowdown none 10
    record with -- slowdown heap 10 100
    extra=$(ask '1 / .cost.growth | round' diff without.sonde with.sonde)
    for kind in none user kernel heap; do
        record "$kind" -F 100000 -- slowdown "$kind" "$ROUNDS" "$extra"
    done
    record all-none -t all -- slowdown none 10
    record all-heap -t all -- slowdown heap 10
}

# expect_guilty KIND FUNCTION
expect_guilty() {
    expect_status 1 sonde diff "$FIXTURES/none.sonde" "$FIXTURES/$1.sonde" --fail-above 0.5%
    expect_match stdout '^Failed: Instructions \+[0-9.]+%, above the 0.5% allowed'
    first_row stdout 'Of all  Function' >row
    expect_match row "%  $2"
    expect_between "$(ask .cost.growth diff "$FIXTURES/none.sonde" "$FIXTURES/$1.sonde")" 0.009 0.011
    expect_status 0 sonde diff "$FIXTURES/none.sonde" "$FIXTURES/$1.sonde" --fail-above 1.5%
    expect_status 0 sonde diff "$FIXTURES/$1.sonde" "$FIXTURES/none.sonde" --fail-above 0.5%
}

test_a_slower_user_function_is_named() {
    expect_guilty user parse
}

test_a_slowdown_with_interrupts_off_is_named() {
    expect_guilty kernel 'stall_with_interrupts_off \[k\]$'
}

test_extra_allocations_are_charged_to_their_caller() {
    expect_guilty heap 'build_index \(allocating\)$'
}

test_twenty_runs_at_once_are_identical() {
    local run
    for run in {1..20}; do
        record "$run" -t all -F 10000 -- slowdown none 5 &
        # Five at a time load the host, and still fit in its memory.
        ((run % 5)) || for _ in {1..5}; do wait -n; done
    done
    for run in {2..20}; do cmp 1.sonde "$run.sonde"; done
    expect_status 0 sonde diff 1.sonde 20.sonde --fail-above 0%
    expect_equal "$(tail -n 1 stdout)" 'No change.'
}

test_reordering_and_renaming_sources_is_no_slowdown() {
    local flags=(-O2 -g -static -fno-omit-frame-pointer)
    echo 'void first(void) { for (volatile int i = 0; i < 3000000; i++); }' | tee a.c >z.c
    echo 'void second(void) { for (volatile int i = 0; i < 1000000; i++); }' | tee b.c >y.c
    echo 'void first(void), second(void); int main(void) { first(); second(); return 0; }' >main.c
    gcc "${flags[@]}" main.c a.c b.c -o old
    gcc "${flags[@]}" y.c z.c main.c -o new
    sonde record -F 100000 -o old.sonde -- ./old
    sonde record -F 100000 -o new.sonde -- ./new
    expect_status 0 sonde diff old.sonde new.sonde --fail-above 0.5%
    expect_equal "$(ask '[.cost.functions[] | select(.name == "first") | .old > 0 and .new > 0],
        [.cost.functions[] | select(.real)]' diff old.sonde new.sonde | xargs)" '[true] []'
}

test_the_rate_does_not_move_a_spans_cost() {
    record slow -F 100 -- slowdown none 50
    record fast -F 10000 -- slowdown none 50
    expect_between "$(ask '.spans[0] | select(.name == "round").growth' diff slow.sonde fast.sonde)" \
        -0.001 0.001
    expect_between "$(jq .cost.growth answer.json)" -0.001 0.001
    expect_equal "$(jq '[.cost.functions[] | select(.real)]' answer.json)" '[]'
}

test_allocations_faults_syscalls_and_spans_are_compared() {
    expect_equal "$(ask '.allocated | [.old, .stacks[0].stack[0], .stacks[0].change == .change]' \
        diff "$FIXTURES/all-none.sonde" "$FIXTURES/all-heap.sonde")" '[12800,"build_index",true]'
    record few -t all -- counts faults 100 syscalls 10 spans 1
    record many -t all -- counts faults 150 syscalls 30 spans 3
    expect_equal "$(ask '[.faults.stacks[0].stack[0], .faults.change,
        (.syscalls[] | select(.name == "getppid").count_change), .spans[0].count_change]' \
        diff few.sonde many.sonde)" '["cause_faults",50,20,2]'
    expect_status 1 sonde diff few.sonde many.sonde --weight faults --fail-above 10%
    expect_status 0 sonde diff few.sonde many.sonde --weight faults --fail-above 50%
}

test_noise_is_told_from_change() {
    printf 'main;a 1000\nmain;b.constprop.0 1000\n' >old.folded
    printf 'main;a 1030\nmain;b.isra.0 980\n' >noisy.folded
    printf 'main;a 1300\nmain;b 980\n' >slower.folded
    sonde diff old.folded noisy.folded >text
    expect_match text '^No change beyond the noise'
    expect_equal "$(ask '[.cost.functions[] | select(.real) | [.name, .change]]' \
        diff old.folded slower.folded)" '[["a",300]]'
    expect_status 1 sonde diff old.folded slower.folded --fail-above 1%
    expect_match stderr 'needs an exact total'
}

test_recordings_that_cannot_be_compared_are_refused() {
    record wall --realtime -- slowdown none 1
    expect_status 1 sonde diff "$FIXTURES/none.sonde" wall.sonde
    expect_match stderr 'cannot be compared: .*instruction clock.*wall clock'
    record lossy -t all --mode fill --buffer 16K -- slowdown heap 100
    expect_status 1 sonde diff "$FIXTURES/all-none.sonde" lossy.sonde
    expect_match stderr 'cannot be compared: the new one lost [0-9.]+% of its'
    head -c 100000 "$FIXTURES/none.sonde" >cut.sonde
    expect_status 1 sonde diff "$FIXTURES/none.sonde" cut.sonde --fail-above 1%
    expect_match stderr 'cannot be compared: the new one is cut short'
    first_chunks 2 "$FIXTURES/none.sonde" >start.sonde
    expect_status 1 sonde diff "$FIXTURES/none.sonde" start.sonde --fail-above 1%
    expect_match stderr 'cannot be compared: the new one is cut short'
    expect_status 2 sonde diff wall.sonde wall.sonde --fail-above much
}

test_a_filter_that_matches_nothing_does_not_pass() {
    expect_status 1 sonde diff "$FIXTURES/all-none.sonde" "$FIXTURES/all-heap.sonde" --name typo \
        --fail-above 1%
    expect_match stderr 'no event of the new recording passes the filter'
}

test_only_what_both_recorded_is_compared() {
    record no-frees -t malloc -- slowdown none 10
    expect_equal "$(ask '[.allocated.change, has("live")]' \
        diff "$FIXTURES/all-none.sonde" no-frees.sonde)" '[0,false]'
    expect_equal "$(ask .allocated.change \
        diff "$FIXTURES/all-none.sonde" no-frees.sonde --weight allocated)" 0
}

test_markdown() {
    expect_status 1 sonde diff "$FIXTURES/none.sonde" "$FIXTURES/kernel.sonde" --markdown --fail-above 0.5
    expect_match stdout '^\| Total \| Old \| New \| Change \|'
    expect_match stdout '^\|.*\| stall\\_with\\_interrupts\\_off \\\[k\\\] \|$'
    expect_match stdout '^\*\*Failed: '
}

run_tests
