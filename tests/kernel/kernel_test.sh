#!/usr/bin/env bash
# The reference kernel, through the programs in programs/: on both CPUs, with one and with four.
# Those that any Linux should pass also run on the host, which shows that they expect the truth.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAMS=$ROOT/build/tests/kernel
PORTABLE=(files memory processes signals threads threads-dynamic)

# expect_cases_pass OUTPUT PROGRAM...
expect_cases_pass() {
    local output=$1 cases=0 program
    shift
    for program; do
        cases=$((cases + $(grep -cE '^(CHILD_)?TEST' "$ROOT/tests/kernel/programs/${program%-*}.c")))
    done
    ! grep -v '^ok' "$output" || fail "those cases failed"
    expect_equal "$(grep -c '^ok' "$output")" "$cases"
}

# run_in_guest ARCH PROGRAM... -- OPTION...: leaves the kernel's messages in ./stderr.
run_in_guest() {
    local arch=$1 status=0 programs=() options=() commands=
    shift
    while [ "$1" != -- ]; do
        programs+=("$1")
        options+=(--add "$PROGRAMS/$arch/$1")
        commands+="mkdir /tmp/$1; cd /tmp/$1; $1 >>/out/results; "
        shift
    done
    shift
    sonde boot --arch "$arch" "${options[@]}" "$@" --out out -c "$commands" 2>stderr || status=$?
    cat stderr
    expect_cases_pass out/results "${programs[@]}"
    expect_equal "$status" 0
}

check_syscalls() {
    run_in_guest "$1" "${PORTABLE[@]}" users -- --cpus "$2"
    expect_no_match stderr .
}

check_limits() {
    run_in_guest "$1" limits -- --memory 64M --append pid_max=64
    expect_match stderr 'out of memory: killed limits'
    expect_equal "$(grep -c 'syscall [0-9]* (swapon), which is not implemented' stderr)" 1
}

test_the_programs_pass_on_linux() {
    local program
    for program in "${PORTABLE[@]}"; do
        (mkdir "$program" && cd "$program" && ulimit -c 0 && "$PROGRAMS/x86_64/$program") || true
    done >results
    expect_cases_pass results "${PORTABLE[@]}"
}

test_a_bad_number_in_a_kernel_argument_is_named() {
    expect_status 0 sonde boot --append 'pid_max=1 profile profile_hz=2k' -c 'echo ran'
    expect_match stdout '^ran$'
    expect_match stderr "pid_max=: '1' is not a number from 3 to [0-9]+; taking 32768"
    expect_match stderr "profile_hz=: '2k' is not a number from 1 to 100000; taking 1000"
}

test_x86_64_on_one_cpu() { check_syscalls x86_64 1; }
test_x86_64_on_four_cpus() { check_syscalls x86_64 4; }
test_x86_64_runs_out_of_things() { check_limits x86_64; }
test_riscv64_on_one_cpu() { check_syscalls riscv64 1; }
test_riscv64_on_four_cpus() { check_syscalls riscv64 4; }
test_riscv64_runs_out_of_things() { check_limits riscv64; }

run_tests
