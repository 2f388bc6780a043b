#!/usr/bin/env bash
# The FreeRTOS port finds what app.c has planted. The kernel is a stand-in.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

KERNELS=$ROOT/build/tests/freertos

# record CPU BOARD: after its HardFault the board only waits.
record() {
    mkfifo "$1.uart"
    timeout 100 qemu-system-arm -M "$2" -nic none -display none -icount shift=2 -kernel "$KERNELS/$1.elf" \
        -chardev "file,id=uart,path=$1.uart" -semihosting-config enable=on,chardev=uart &
    sonde record --serial "$1.uart" --elf "$KERNELS/$1.elf" -o "$1.sonde" --timeout 90 </dev/null >"$1.console"
    kill $!
}

setup() {
    record m3 mps2-an385
    record m4f mps2-an386
}

expect_findings() {
    local recording=$FIXTURES/$1.sonde
    expect_equal "$(sonde info "$recording" --json | jq .lost)" 0
    sonde report "$recording" >samples
    expect_match samples 'Stacks: 0 cut, 0 broken, 0 with unresolved'
    # In instructions, with room for other compilers. A send that masks interrupts gives 9,000.
    expect_between "$(sed -n 's/.*worst delay: 0*//p' "$FIXTURES/$1.console")" 100 2500
    sonde export "$recording" --to folded --name worker | sed 's/_\[k\]//g' >stacks
    expect_between "$(awk '{ all += $NF } /work;filter / { part += $NF } END { print 100 * part / all }' stacks)" 68 72
    expect_between "$(awk '{ all += $NF } /work;checksum / { part += $NF } END { print 100 * part / all }' stacks)" 28 32
    sonde export "$recording" --to folded --weight live --function remember >leaks
    expect_match leaks 'work_\[k\];remember_\[k\];pvPortMalloc_\[k\] 400$'
    sonde report "$recording" --locks >locks
    expect_match locks '^bus +mutex +10 '
    expect_match locks 'holder worker'
    sonde report "$recording" --interrupts >handlers
    expect_match handlers '^slow_handler +16 +10 .* 32[0-9] us'
    sonde script "$recording" --event signpost,page_fault >events
    expect_match events 'unused stack bytes'
    expect_match events 'HardFault: an undefined instruction'
    expect_match events ' crash\+'
}

test_on_cortex_m3() {
    expect_findings m3
}

test_on_cortex_m4f_with_the_fpu_in_use() {
    expect_findings m4f
}

test_a_backtrace_goes_through_the_ports_fault_handler() {
    expect_status 125 sonde record --elf "$KERNELS/m3.elf" --timeout 100 -- qemu-system-arm -M mps2-an385 -nic none \
        -icount shift=2 -kernel "$KERNELS/m3.elf" -chardev null,id=uart -semihosting-config enable=on,chardev=uart </dev/null
    expect_equal "$(sonde report m3.sonde --crash --json |
        jq -r '[.stacks[] | select(.of == "cpu")][0].frames[:3] | map(.function) | join(" ")')" 'record_fault crash work'
}

# QEMU cannot dump this board's memory.
test_the_ring_is_found_on_a_microbit() {
    expect_status 125 sonde record --elf "$KERNELS/m0.elf" --timeout 100 -- \
        qemu-system-arm -M microbit -nic none -kernel "$KERNELS/m0.elf" </dev/null
    expect_match stderr 'kmalloc .*size=24'
    expect_match stderr 'page_fault .*access=unknown, in _start'
}

test_only_cortex_m0_masks_the_most_urgent_interrupts() {
    arm-none-eabi-objdump -d "$KERNELS/m3.elf" >m3
    expect_match m3 'msr.*BASEPRI_MAX'
    expect_no_match m3 'cpsid|PRIMASK'
    arm-none-eabi-objdump -d "$KERNELS/m0.elf" >m0
    expect_match m0 cpsid
}

run_tests
