#!/usr/bin/env bash
# `extract` and `top` through QEMU's gdb stub, and through a mock probe on a bad line.
# shellcheck source=tests/board/lib.sh
source "$(dirname "$0")/lib.sh"

KERNEL=$BOARD/RAM.elf

has_run() {
    [ "$(grep -sc tick serial)" -ge 2 ] 2>/dev/null
}

setup() {
    { await has_run && printf '%s\n' stop 'pmemsave 0x20000000 0x7000 "ram"' quit; } |
        "${QEMU[@]}" -serial file:serial -monitor stdio -kernel "$KERNEL" >/dev/null
    sonde extract ram --elf "$KERNEL" -o expected.sonde
    expect_between "$(counts expected.sonde | cut -d ' ' -f 2)" 10 500
}

# serve MANNER RARITY SEED
serve() {
    timeout 100 "$BOARD/mock_gdb_server" probe "$FIXTURES/ram" 0x20000000 "$@" >served &
    await test -S probe
}

# expect_board_runs_on FAULTS
expect_board_runs_on() {
    wait $!
    expect_match served "^running, 0 bad requests, $1 faults"
}

test_extract_gets_every_byte_however_the_server_limits_reads() {
    local manner
    for manner in states refuses shortens; do
        serve $manner 0 0
        expect_status 0 sonde extract --gdb probe --elf "$KERNEL" -o out.sonde
        cmp out.sonde "$FIXTURES/expected.sonde"
        expect_board_runs_on 0
    done
}

test_extract_gets_every_byte_through_noise() {
    local seed=0 manner
    for manner in states shortens; do
        serve $manner 1000 $((++seed))
        expect_status 0 sonde extract probe --elf "$KERNEL" -o out.sonde
        cmp out.sonde "$FIXTURES/expected.sonde"
        expect_board_runs_on '[1-9][0-9]+'
    done
}

test_top_keeps_one_connection_and_lets_the_board_run() {
    serve states 3000 7
    expect_status 0 sonde top --gdb probe --elf "$KERNEL" --count 3 --interval 10ms
    expect_equal "$(grep -c 'samples in the last' stdout)" 3
    expect_match stdout kernel_main
    expect_board_runs_on '[1-9][0-9]*'
}

test_a_range_may_reach_beyond_the_memory() {
    serve refuses 0 0
    expect_status 0 sonde extract --gdb probe --range 0x1ffff800+31K -o out.sonde
    expect_match stderr 'refused to read 3,072 bytes'
    expect_equal "$(counts out.sonde)" "$(counts "$FIXTURES/expected.sonde")"
    expect_board_runs_on 0
}

test_what_goes_wrong_is_named() {
    serve states 0 0
    expect_status 1 sonde extract probe
    expect_match stderr 'gdb server at probe: .*--elf.*--range'
    expect_board_runs_on 0
    serve states 0 0
    expect_status 1 sonde extract probe --range 0x20006800+0x100
    expect_match stderr 'no recording.*--range'
    expect_board_runs_on 0
    serve mute 0 0
    expect_status 1 sonde extract probe --elf "$KERNEL"
    expect_match stderr 'does not answer'
    wait $!
    expect_status 2 sonde extract --gdb probe --range 0x20000000
    expect_status 2 sonde extract "$FIXTURES/ram" --range 0+1K
}

test_qemus_own_stub() {
    "${QEMU[@]}" -serial file:serial -gdb unix:stub,server,nowait -kernel "$KERNEL" &
    # shellcheck disable=SC2064 # this QEMU
    trap "kill $!" EXIT
    await has_run
    expect_status 0 sonde extract stub --elf "$KERNEL" -o first.sonde
    expect_status 0 sonde top --gdb stub --elf "$KERNEL" --count 2 --interval 50ms
    expect_match stdout kernel_main
    expect_status 0 sonde extract --qmp stub --elf "$KERNEL" -o second.sonde
    (($(counts second.sonde | cut -d ' ' -f 3) > $(counts first.sonde | cut -d ' ' -f 3))) || fail 'it has not run on'
}

run_tests
