#!/usr/bin/env bash
# The kernels of meta/ports/ give their known split, and the self-check names each planted fault.
# shellcheck source=tests/ports/lib.sh
source "$(dirname "$0")/lib.sh"

EXAMPLES=$ROOT/build/ports
BROKEN=$ROOT/build/tests/ports
declare -A FAULT_ADDRESSES=([i386]=0x800000 [aarch64]=0x40800000)

# expect_split FILE EXAMPLE CALLERS
expect_split() {
    sonde export "$1" --elf "$EXAMPLES/$2.elf" --to folded >stacks
    expect_share stacks "$3;handle_requests;parse" 50
    expect_share stacks "$3;handle_requests;checksum" 30
    expect_share stacks "$3;flush_log" 20
    expect_equal "$(sonde info "$1" --json | jq .lost)" 0
}

test_i386_writes_its_log_from_a_panic() {
    boot i386 "$EXAMPLES/i386.elf" >console
    expect_equal "$(head -n 2 console)" $'sonde: the port passes its self-check\npanic: invalid opcode'
    expect_split console i386 'kernel;_start;kernel_main'
}

test_aarch64_leaves_its_recording_in_ram() {
    record 0 aarch64 "$EXAMPLES/aarch64.elf"
    expect_equal "$(cat stdout)" 'sonde: the port passes its self-check'
    expect_no_match stderr unverified
    expect_split recording.sonde aarch64 'kernel;_start;kernel_main'
}

test_cortex_m3_streams_two_tasks_across_a_wrap_of_its_clock() {
    boot cortex-m3 "$EXAMPLES/cortex-m3.elf" >console
    expect_match console 'passes its self-check'
    expect_split console cortex-m3 'kernel;run_task'

    sonde export console --to json >dump.json
    # 2^32 ticks of 40 ns.
    expect_equal "$(jq -c '[.events[] | select(.type == "sample") | .timestamp < 171799] | unique' dump.json)" '[false,true]'
    expect_between "$(sonde info console --json | jq .duration_ns)" 100000000 130000000
    expect_between "$(jq '[.events[] | select(.type == "sample") | .tid] |
        100 * (map(select(. == 2)) | length) / length' dump.json)" 18 22
}

# expect_complaint BOARD FAULT REGEX: FAULT is a number of broken.c's.
expect_complaint() {
    boot "$1" "$BROKEN/broken-$1.elf" -device "loader,addr=${FAULT_ADDRESSES[$1]},data=$2,data-len=4" >console
    expect_equal "$(grep -ac '^sonde: ' console)" 1
    expect_match console "^sonde: $3"
}

test_the_self_check_passes_a_port_with_no_fault_planted() {
    expect_complaint aarch64 0 'the port passes'
}

test_the_self_check_names_a_wrong_clock() {
    expect_complaint aarch64 1 'clock: it stands still'
    expect_complaint aarch64 2 'clock: it runs backwards'
}

test_the_self_check_names_a_wrong_peek() {
    expect_complaint aarch64 3 "peek: it refuses the kernel's own stack"
    expect_complaint aarch64 4 'peek: its pointer leads to other bytes'
    expect_complaint aarch64 5 'peek: \*size must be'
    expect_complaint aarch64 6 'peek: it accepts the last word'
}

test_the_self_check_names_wrong_masking_with_and_without_an_nmi() {
    for board in aarch64 i386; do
        expect_complaint $board 7 'interrupts: .* does not mask them'
        expect_complaint $board 8 'interrupts: .* does not turn them back on'
        expect_complaint $board 9 'interrupts: .* though they were masked'
    done
}

test_the_self_check_names_wrong_samples() {
    expect_complaint aarch64 10 'samples: none arrive'
    expect_complaint aarch64 11 'samples: their stacks are wrong'
}

test_the_self_check_names_a_wrong_exception_frame() {
    expect_complaint aarch64 12 'exception frame: its pc'
    expect_complaint i386 13 'exception frame: its sp'
    expect_complaint aarch64 14 'exception frame: .* is_user'
}

test_the_self_check_names_missing_frame_pointers() {
    boot i386 "$BROKEN/frameless-core.elf" >console
    expect_match console 'stack walk: sonde.c has no frame pointers'
    boot i386 "$BROKEN/frameless-kernel.elf" >console
    expect_match console 'stack walk: the kernel has no frame pointers'
}

run_tests
