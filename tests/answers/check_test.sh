#!/bin/bash
# sonde check, and the reference kernel's own budgets.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

RECORDING=$FIXTURES/counts.sonde

setup() {
    record counts -t all -- counts syscalls 40 faults 30 spans 5 switches 3
    record leak -t malloc,free,kmalloc,kfree -- planted leak
    record split -F 100000 -- split 30
}

# measured RECORDING LINE...: what those lines measure.
measured() {
    printf '%s\n' "${@:2}" >budgets
    ask '[.budgets[].measured]' check budgets "$1"
}

# expect_error RECORDING LINE REGEX
expect_error() {
    printf '# a comment\nlost <= 100M\n%s\n' "$2" >budgets
    expect_status 1 sonde check budgets "$1"
    expect_match stderr "budgets: line 3: $3"
}

test_the_reference_kernel_is_within_its_budgets() {
    record costs -- kernel_costs
    sonde check "$ROOT/tests/answers/kernel.budgets" costs.sonde
    sonde boot --append profile=sample --out . -c 'profile -q -a -d -o boot.sonde'
    sonde check "$ROOT/tests/answers/boot.budgets" boot.sonde
}

test_each_quantity_is_measured() {
    expect_equal "$(measured "$RECORDING" 'syscalls getppid <= 0' 'faults cause_faults <= 0' \
        'switches cause_* <= 0' 'lost <= 0')" '[40,30,3,0]'
    expect_equal "$(measured "$FIXTURES/leak.sonde" 'allocations <= 0' 'peak-heap <= 0' 'leaked <= 0' \
        'leaked forget_names <= 0' 'leaked use_scratch <= 0')" '[201,149300,100300,100000,0]'
    expect_equal "$(measured "$FIXTURES/leak.sonde" 'kernel-allocations <= 0' \
        'kernel-peak-heap <= 0' 'kernel-leaked <= 0')" \
        "$(ask '.kmalloc | [.allocations, .peak, .live]' report "$FIXTURES/leak.sonde" --memory)"
    expect_equal "$(measured "$RECORDING" 'span step <= 0' 'span-mean step <= 0' 'span-max step <= 0' |
        jq -c 'map(. / 10000 | round)')" '[5,1,1]'
    expect_equal "$(measured "$FIXTURES/split.sonde" 'share one_round <= 1%' 'self-share one_round <= 1%' \
        'share t* <= 1%' 'instructions <= 0' | jq -c '.[3] /= 1e7 | map(. * 10 | round)')" '[10,0,4,30]'
}

test_a_breach_fails_and_the_limit_itself_passes() {
    echo 'syscalls getppid <= 40' >budgets
    expect_status 0 sonde check budgets "$RECORDING"
    expect_match stdout '^ok +syscalls getppid +40 +40 +100.0%$'
    echo 'syscalls getppid <= 39' >budgets
    expect_status 1 sonde check budgets "$RECORDING"
    expect_match stdout '^OVER +syscalls getppid +40 +39 '
}

test_a_limit_that_matches_nothing_is_an_error() {
    expect_error "$RECORDING" 'span stpe <= 1M' "no span matches 'stpe'; did you mean 'step'"
    expect_error "$RECORDING" 'syscalls getpidd <= 1M' "no syscall matches 'getpidd'"
    expect_error "$FIXTURES/split.sonde" 'share sixy <= 99%' "no function .* did you mean 'sixty'"
    expect_error "$FIXTURES/split.sonde" 'faults <= 1M' 'it needs page_fault events'
    expect_error "$RECORDING" 'leaked <= 1M' 'the recording has no malloc events'
    : >budgets
    expect_status 1 sonde check budgets "$RECORDING"
    expect_match stderr 'no limits'
}

test_what_cannot_be_measured_exactly_is_an_error() {
    record lossy -t syscall --mode fill --buffer 16K --realtime -- counts spans 1 syscalls 20000
    expect_error lossy.sonde 'syscalls <= 1M' '[0-9,]+ syscall events were lost'
    expect_error lossy.sonde 'instructions <= 1G' 'the recording is not on the instruction clock'
}

test_a_cost_that_is_partly_missing_does_not_pass() {
    first_chunks 2 "$FIXTURES/split.sonde" >start.sonde
    expect_error start.sonde 'instructions <= 1G' 'the recording is cut short'
    record full -t syscall --mode fill --buffer 16K -- counts syscalls 2000 processes 100
    expect_error full.sonde 'instructions <= 1G' 'part of the run time was lost'
    sonde report full.sonde >text
    expect_match text '^! Part of the run time was lost'
    expect_no_match text ' instructions'
}

test_a_damaged_chunk_leaves_the_true_figure_or_none() {
    local offset
    record whole -t syscall -- counts syscalls 2000 processes 3
    printf '%s <= 1G\n' instructions syscalls >budgets
    ask '.budgets[] | "\(.name) \(.measured)"' check budgets whole.sonde >allowed
    printf '%s null\n' instructions syscalls >>allowed
    for offset in $(chunk_offsets whole.sonde); do
        cp whole.sonde damaged.sonde
        printf damage | dd of=damaged.sonde bs=1 seek=$((offset + 66)) conv=notrunc status=none
        ask '.budgets[] | "\(.name) \(.measured)"' check budgets damaged.sonde >>seen
    done
    diff <(sort allowed) <(sort -u seen)
}

test_a_filter_that_matches_nothing_does_not_pass() {
    echo 'faults <= 1M' >budgets
    expect_status 0 sonde check budgets "$RECORDING" --name counts
    expect_status 1 sonde check budgets "$RECORDING" --name cuonts
    expect_match stderr 'line 1: no event passes the filter'
}

test_a_typing_mistake_gets_its_line_and_the_nearest_word() {
    expect_error "$RECORDING" 'sycalls <= 3' "unknown word 'sycalls'; did you mean 'syscalls'"
    expect_error "$RECORDING" 'faults 3' "expected 'faults <= LIMIT'"
    expect_error "$RECORDING" 'span <= 3' "'span' needs a span's name"
    expect_error "$RECORDING" 'faults <= 1,5' "the limit '1,5' is not a whole number"
}

test_update_changes_only_the_limits() {
    printf '%s\r\n' $'\xef\xbb\xbf# Ours.' '' '  syscalls "getppid"  <=  1   # why' 'headroom 10%' \
        'faults cause_faults <= 9,999#tight' >budgets
    sed 's/<=  1 /<=  40 /; s/9,999/33/' budgets >expected
    sonde check budgets "$RECORDING" --update
    cmp budgets expected
    sonde check budgets "$RECORDING"

    echo 'span missing <= 1' | tee -a budgets >>expected
    expect_status 1 sonde check budgets "$RECORDING" --update
    cmp budgets expected
}

test_an_updated_share_allows_for_sampling() {
    echo 'share sixty <= 1%' >budgets
    sonde check budgets "$FIXTURES/split.sonde" --update
    expect_match budgets '^share sixty <= 6[0-2]\.[0-9]%$'
    sonde check budgets "$FIXTURES/split.sonde"
}

test_tap_and_junit() {
    printf '%s\n' 'lost <= 0' 'syscalls getppid <= 1' 'span "<a&b> # TODO" <= 1' >budgets
    expect_status 1 sonde check budgets "$RECORDING" --tap
    diff - <(grep -v '^#' stdout) <<'END'
TAP version 13
1..3
ok 1 - lost
not ok 2 - syscalls getppid
not ok 3 - span <a&b> \# TODO
END
    expect_status 1 sonde check budgets "$RECORDING" --junit -o results.xml
    expect_match stdout '1 within, 1 over, 1 not measured'
    expect_match results.xml '<testsuite name="budgets" tests="3" failures="1" errors="1">'
    expect_match results.xml '<failure message="measured 40, limit 1"/>'
    expect_match results.xml 'name="span &#60;a&#38;b&#62; # TODO"'
}

run_tests
