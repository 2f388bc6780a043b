#!/usr/bin/env bash
# record --elf, extract and top, on a ported kernel that ends in every way it can.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "$0")/lib.sh"

MORTAL=$KERNELS/mortal.elf
QEMU=(qemu-system-i386 -bios qboot.rom -m 16 -nic none -kernel "$MORTAL")
EXIT_DEVICE=(-device 'isa-debug-exit,iobase=0xf4')

expect_honest_work() {
    expect_between "$(sonde export "$1" --to folded | awk '/kernel_main.*;honest_work/ { n += $NF }
        END { print n }')" 99 101
}

expect_last_samples() {
    expect_equal "$(last_samples "$1" 10 | sort -u)" "$2"
}

test_a_kernel_that_halts() {
    expect_status 0 sonde record --elf "$MORTAL" -- "${QEMU[@]}"
    expect_equal "$(cat stdout)" $'hello\nbye'
    expect_match stderr 'has halted'
    expect_honest_work mortal.sonde
    sonde report mortal.sonde >answer
    expect_match answer 'Instruction clock'
}

test_memory_outlasts_an_exit_and_runs_repeat() {
    for name in first second; do
        expect_status 3 sonde record --elf "$MORTAL" -o $name.sonde -- "${QEMU[@]}" "${EXIT_DEVICE[@]}"
    done
    expect_honest_work first.sonde
    cmp first.sonde second.sonde
}

test_the_log_is_collected_and_hidden() {
    expect_status 3 sonde record --elf "$MORTAL" -- "${QEMU[@]}" "${EXIT_DEVICE[@]}" -append log
    expect_equal "$(cat stdout)" $'hello\nbye'
    expect_honest_work mortal.sonde
    expect_status 3 sonde record --elf "$MORTAL" -o filed.json -- "${QEMU[@]}" "${EXIT_DEVICE[@]}" \
        -append log -serial file:serial.log
    expect_honest_work filed.json
    sonde extract serial.log --elf "$MORTAL" -o again.sonde
    expect_honest_work again.sonde
}

test_a_panic_shows_its_cause() {
    expect_status 125 sonde record --elf "$MORTAL" -- "${QEMU[@]}" -append panic
    expect_match stdout 'panic: out of luck'
    expect_match stderr 'the kernel panicked'
    expect_last_samples mortal.sonde heading_for_a_panic
}

# With its own memory backend, RAM has to come by way of QMP.
test_a_triple_fault_shows_its_cause() {
    expect_status 125 sonde record --elf "$MORTAL" -- "${QEMU[@]}" -append fault \
        -object memory-backend-ram,id=own,size=16M -M pc,memory-backend=own
    expect_match stderr 'triple fault'
    expect_honest_work mortal.sonde
    expect_last_samples mortal.sonde heading_for_a_triple_fault
}

test_a_stuck_kernel_shows_its_cause() {
    expect_status 124 sonde record --elf "$MORTAL" --timeout 2 -- "${QEMU[@]}" -append stuck
    expect_last_samples mortal.sonde stuck_in_a_loop
}

start_stuck() {
    start_sonde record --elf "$MORTAL" "$@" -- "${QEMU[@]}" -append stuck
    eventually grep -q hello stdout
    watch_emulator
}

expect_some_samples() {
    expect_between "$(share_of mortal.sonde 'honest_work|stuck_in_a_loop')" 90 100
    expect_nothing_left
}

test_sigterm_collects_the_recording() {
    start_stuck
    kill -TERM "$started"
    expect_end "$started" 143
    expect_some_samples
}

test_a_killed_qemu_leaves_its_memory() {
    start_stuck
    kill -KILL "$emulator"
    expect_end "$started" 125
    expect_match stderr 'QEMU was killed by signal 9'
    expect_some_samples
}

ends_on_another_signal() {
    kill -TERM "$started"
    has_ended "$started"
}

# On the wall clock sonde asks QEMU only one thing, so it is always that which goes unanswered.
test_a_frozen_qemu_does_not_hold_sonde() {
    start_stuck --realtime
    kill -STOP "$emulator"
    eventually ends_on_another_signal
    expect_end "$started" 143
    expect_some_samples
}

test_a_kernel_without_a_port_is_sent_to_attach() {
    local kernel=$KERNELS/split-cortex-m.elf
    expect_status 124 sonde record --elf "$kernel" --timeout 0.2 -- \
        qemu-system-arm -M mps2-an385 -nic none -kernel "$kernel"
    expect_match stderr 'sonde attach'
    expect_no_match stderr 'cannot search'
    expect_status 125 sonde record --elf "$kernel" -- qemu-system-arm -M nonsense
    expect_match stderr 'unsupported machine'
    expect_status 2 sonde record --elf "$kernel" -F 10 -- qemu-system-arm
    expect_equal "$(echo ./*.sonde)" './*.sonde'
}

is_stuck() {
    sonde extract qmp --elf "$MORTAL" -o live.sonde && [ "$(last_samples live.sonde 10 | sort -u)" = stuck_in_a_loop ]
}

test_extract_and_top_on_a_hung_qemu() {
    mkfifo monitor.in
    touch monitor.out
    in_background "${QEMU[@]}" -append stuck -display none -icount shift=0,sleep=off \
        -qmp unix:qmp,server=on,wait=off -qmp tcp:127.0.0.1:0,server=on,wait=off \
        -monitor pipe:monitor
    eventually is_stuck
    sonde top --qmp qmp --elf "$MORTAL" --window 1ms -n 1 >table
    expect_match table '100.*stuck_in_a_loop'

    echo 'info chardev' >monitor.in
    eventually grep -aEom 1 '127\.0\.0\.1:[0-9]+' monitor.out >address
    sonde extract --qmp "$(cat address)" --elf "$MORTAL" -o tcp.sonde
    expect_last_samples tcp.sonde stuck_in_a_loop

    printf '%s\n' stop 'pmemsave 0 0x1000000 "ram.bin"' 'dump-guest-memory core.elf' quit >monitor.in
    expect_end "$started" 0
    sonde extract ram.bin --elf "$MORTAL" -o raw.sonde
    sonde extract core.elf --elf "$MORTAL" -o core.sonde
    sonde extract - --elf "$MORTAL" -o piped.sonde < <(cat ram.bin)
    expect_last_samples raw.sonde stuck_in_a_loop
    cmp raw.sonde core.sonde
    cmp raw.sonde piped.sonde
}

test_extract_names_its_failures() {
    head -c 100000 /dev/zero >empty.bin
    echo precious >kept.sonde
    expect_status 1 sonde extract empty.bin -o kept.sonde
    expect_match stderr 'no recording in empty.bin'
    expect_equal "$(cat kept.sonde)" precious
    expect_status 1 sonde extract empty.bin -o empty.bin
    expect_match stderr 'would overwrite'
    expect_status 1 sonde extract --qmp ./missing
    expect_match stderr 'cannot connect'
    expect_status 1 sonde top missing.log
    expect_match stderr 'cannot follow missing.log'
}

test_an_interrupted_extract_leaves_no_empty_file() {
    mkfifo image
    in_background bash -c "exec '$SONDE' extract - -o cut.sonde <image"
    # More than a pipe holds, so sonde has begun to read when this is done.
    exec 3>image
    head -c 1000000 /dev/zero >&3
    kill -TERM "$started"
    expect_end "$started" 143
    expect_equal "$(ls -A)" image
}

test_extract_on_a_full_disk_leaves_no_empty_file() {
    sonde record -F 10000 -o whole.sonde -- "$WORKLOADS/split" 10
    expect_status 1 prlimit --fsize=100 "$SONDE" extract whole.sonde -o cut.sonde
    expect_match stderr 'cannot write cut.sonde: File too large'
    test ! -e cut.sonde
}

test_extract_and_top_do_not_wait_on_a_pipe() {
    mkfifo pipe
    expect_status 1 sonde extract pipe
    expect_match stderr 'not a regular file'
    expect_status 1 sonde top pipe
    expect_match stderr 'neither a file nor a socket'
}

has_two_totals() {
    [ "$(grep -o '[0-9]* in all' stdout | sort -u | wc -l)" -ge 2 ]
}

test_top_follows_a_growing_log() {
    touch serial.log
    start_sonde top --elf "$MORTAL" -d 0.2 serial.log
    local top=$started
    eventually grep -q Waiting stdout
    in_background "${QEMU[@]}" -append stream -display none -icount shift=0,sleep=off \
        -serial file:serial.log
    eventually has_two_totals
    expect_match stdout '(9[0-9]|100)\.[0-9]+%.*honest_work'
    kill -TERM "$top"
    expect_end "$top" 143
    rmdir temporary
}

run_tests
