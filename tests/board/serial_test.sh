#!/usr/bin/env bash
# Four seconds of 1,400 switches each, out through a 115,200-baud UART or by semihosting.
# shellcheck source=tests/board/lib.sh
source "$(dirname "$0")/lib.sh"

setup() {
    local way
    for way in LOG SERIAL SEMIHOSTING; do
        "${QEMU[@]}" -serial "file:$way" -kernel "$BOARD/$way.elf"
    done
    printf 'started\n%sstopped\n' "$(printf 'tick\n%.0s' {1..20}; echo .)" | tr -d . >said
}

# record STATUS FILE RARITY SEED ENDING [OPTION]...
record() {
    expect_status "$1" timeout 100 "$BOARD/mock_uart" "${@:2:4}" "$SONDE" record --serial tty -o out.sonde "${@:6}"
}

test_the_text_log_loses_two_fifths_of_the_load() {
    expect_between "$(counts "$FIXTURES/LOG" | cut -d ' ' -f 3)" 2400 6000
    expect_equal "$(sonde info "$FIXTURES/LOG" --json | jq .damaged_chunks)" 0
}

test_frames_lose_none_of_it() {
    expect_equal "$(counts "$FIXTURES/SERIAL")" '400 5600 0'
    local nanoseconds
    nanoseconds=$(sonde info "$FIXTURES/SERIAL" --json | jq .duration_ns)
    expect_between "$nanoseconds" 3.9e9 4.1e9
    # No more than the line carries in that time, and in the time to send a full buffer.
    expect_between "$(wc -c <"$FIXTURES/SERIAL")" 1 $((nanoseconds * 11520 / 1000000000 + 8192))
}

test_semihosting_writes_a_whole_recording() {
    expect_equal "$(counts "$FIXTURES/board.sonde")" '400 5600 0'
    expect_status 0 sonde info "$FIXTURES/board.sonde"
    expect_equal "$(cat stderr)" ''
}

test_record_shows_the_text_and_ends_with_the_recording() {
    echo start | record 0 "$FIXTURES/SERIAL" 0 0 stays --elf "$BOARD/SERIAL.elf"
    expect_equal "$(counts out.sonde)" '400 5600 0'
    expect_match stderr 'speed 115200'
    diff stdout "$FIXTURES/said"
    expect_equal "$(cat typed)" start
}

test_record_takes_the_text_log_too() {
    record 0 "$FIXTURES/LOG" 0 0 unplugs --baud 9600 </dev/null
    expect_match stderr 'speed 9600'
    expect_equal "$(counts out.sonde)" "$(counts "$FIXTURES/LOG")"
}

test_noise_costs_only_the_chunks_that_it_hits_and_is_counted() {
    local seed samples switches lost
    sonde script "$FIXTURES/SERIAL" --event context_switch --no-stacks --ns | awk '{ print $2, $4, $8, $9 }' | sort >sent
    for seed in 1 2; do
        record 0 "$FIXTURES/SERIAL" 3000 $seed unplugs </dev/null
        expect_match stderr 'frames came damaged'
        read -r samples switches lost < <(counts out.sonde)
        expect_between "$lost" 1 1500
        expect_between $((samples + switches + lost)) 6000 6004 # with the tasks' creation, if that was hit
        sonde script out.sonde --event context_switch --no-stacks --ns | awk '{ print $2, $4, $8, $9 }' | sort >got
        expect_equal "$(comm -23 got sent)" ''
    done
}

test_a_host_that_joins_late_learns_how_it_was_recorded() {
    tail -c +5000 "$FIXTURES/SERIAL" | head -c 20000 >middle
    record 0 middle 0 0 unplugs </dev/null
    expect_match stderr 'the line has closed'
    expect_status 0 sonde info out.sonde
    expect_match stdout '^Sampling +100 Hz'
}

test_what_goes_wrong_is_named() {
    : >silence
    record 124 silence 0 0 stays --timeout 0.3 </dev/null
    expect_match stderr 'no byte came'
    tr '\036\037' xy <"$FIXTURES/SERIAL" >garbled
    record 125 garbled 0 0 unplugs </dev/null
    expect_match stderr 'no chunk was whole.*--baud'
    expect_status 125 sonde record --serial missing
    expect_match stderr 'cannot open missing'
    expect_status 2 sonde record --serial tty --baud 12345
    expect_status 2 sonde record --serial tty -- ./app
    expect_status 2 sonde record --serial tty -t syscall
    expect_status 2 sonde record --baud 9600 -- ./app
}

test_record_in_qemu_keeps_frames_off_the_screen() {
    expect_status 0 sonde record --timeout 100 --elf "$BOARD/SERIAL.elf" -o out.sonde -- "${QEMU[@]:2}" \
        -kernel "$BOARD/SERIAL.elf" </dev/null
    expect_equal "$(counts out.sonde)" '400 5600 0'
    diff stdout "$FIXTURES/said"
}

run_tests
