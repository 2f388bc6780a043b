#!/usr/bin/env bash
# Each thread's counters, samples on their overflow, and a program's own clock, on both CPUs.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"

LOOP=20000000 # instructions

# boot_on ARCH [OPTION]... <COMMANDS
boot_on() {
    sonde boot --arch "$1" --timeout 120 --add "$ROOT/build/tests/providers/$1/count" --out "$1" \
        "${@:2}" -c "$(cat)"
}

setup() {
    for arch in x86_64 riscv64; do
        boot_on $arch <<'EOF'
count software >software
count year >year
profile -q -o clock.json count clock
profile -q --stat -t syscall,page_fault,context_switch,sample -F 20000 -o stat.sonde count compete >sampled 2>stat
count compete >alone
profile -q --sample-on instructions:10000 -o instructions.sonde count 2>refusal
profile -q --sample-on cycles:100000 -o cycles.sonde count 2>/dev/null
count forbidden 2>/dev/null; echo $? >forbidden
EOF
    done
}

test_a_loop_reads_its_length_while_another_process_competes() {
    local cost instructions cycles switches syscalls
    for run in alone sampled; do
        read -r cost instructions cycles switches syscalls <"$FIXTURES/riscv64/$run"
        expect_between "$cost" 1 20
        expect_equal "$instructions $cycles $syscalls" "$LOOP $LOOP 0"
        expect_between "$switches" 3 10
    done
}

test_the_registers_are_closed_until_a_thread_is_allowed() {
    expect_equal "$(cat "$FIXTURES/riscv64/forbidden")" 132
}

test_a_program_reads_its_faults_syscalls_and_switches() {
    expect_equal "$(cat "$FIXTURES"/*/software)" $'50 301 1\n50 301 1'
}

test_stat_agrees_with_the_events() {
    local arch switches faults syscalls
    for arch in "$FIXTURES"/*; do
        read -r _ _ switches faults syscalls _ < <(grep ^all "$arch/stat")
        expect_equal "$switches" "$(count "$arch/stat.sonde" context_switch)"
        expect_equal "$faults" "$(count "$arch/stat.sonde" page_fault)"
        expect_equal "$syscalls" "$(count "$arch/stat.sonde" syscall)"
        sonde report --stat --json "$arch/stat.sonde" >report.json
        expect_true report.json ".totals | [.switches, .faults] == [$switches, $faults]"
    done
    expect_between "$(awk 'NR == 2 { print $6 }' "$FIXTURES/riscv64/stat")" $LOOP $((LOOP + 10000))
    expect_match "$FIXTURES/riscv64/stat" 'exact on the instruction clock'
}

test_x86_says_that_it_has_no_pmu() {
    expect_match "$FIXTURES/x86_64/stat" 'no PMU'
    expect_match "$FIXTURES/x86_64/refusal" 'no PMU'
}

test_a_sample_comes_with_each_overflow() {
    expect_between "$(folded "$FIXTURES/riscv64/instructions.sonde" | total ';main ')" 1990 2010
    expect_between "$(folded "$FIXTURES/riscv64/cycles.sonde" | total ';main ')" 199 201
    sonde report "$FIXTURES/riscv64/cycles.sonde" >shown
    expect_match shown 'one per 100,000 cycles'
}

test_counts_are_labelled_off_the_instruction_clock() {
    boot_on riscv64 --cpus 2 2>stat <<'EOF'
profile -q --stat --sample-on cycles:1000000 -o two.sonde count compete
EOF
    expect_match stat 'not exact'
    expect_between "$(count riscv64/two.sonde sample)" 1 1000000
}

test_counts_follow_a_thread_between_cpus() {
    local arch
    for arch in x86_64 riscv64; do
        boot_on $arch --cpus 2 >followed <<<'profile -q -t syscall -o moves.json count migrate'
        expect_equal "$(cat followed)" 20
        expect_true $arch/moves.json '[of("syscall")[].cpu] | [.[1:], .[:-1]] | transpose |
            map(select(.[0] != .[1])) | length >= 20'
    done
}

test_ticks_convert_both_ways_over_a_year() {
    expect_equal "$(cat "$FIXTURES"/*/year)" $'0\n0'
}

test_a_programs_own_ticks_give_the_recordings_time() {
    for recording in "$FIXTURES"/*/clock.json; do
        expect_true "$recording" '[of("signpost")[] | .arg2, .time_ns] | length == 8 and . == sort'
    done
}

run_tests
