#!/usr/bin/env bash
# The core and its reader run on Cortex-M0 and rv32imc, and give what the host makes of the same chunks.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# expect_true_recording CPU QEMU...
expect_true_recording() {
    local kernel=$ROOT/build/tests/ports/small-$1.elf
    timeout 120 "${@:2}" -nic none -display none -monitor none -kernel "$kernel" </dev/null >console 2>&1
    grep '^@sonde:' console >log
    sonde export log --to json -o host.json 2>/dev/null
    grep -vE '^(@sonde:|qemu-system-[a-z0-9]+: warning)' console | cmp - host.json

    jq '[.events[] | select(.type == "kmalloc")]' host.json >kept.json
    expect_equal "$(($(jq length kept.json) + $(jq .sonde.lost_by_type.kmalloc host.json)))" 3000
    expect_equal "$(jq 'length > 100 and map(.size) == [range(3000 - length; 3000)]' kept.json)" true
    # 3,000 intervals of 1.25 ms on average, on a clock that wraps every 1,049 ms.
    expect_between "$(jq '.[-2].timestamp' kept.json)" 3700 3800
    expect_between "$(jq '.[-1].timestamp - .[-2].timestamp' kept.json)" 275000 275002
    expect_equal "$(sonde export log --to folded --event kmalloc --elf "$kernel" 2>/dev/null |
        sed 's/.*;//; s/ .*//')" 'kernel_main_[k]'
}

test_cortex_m0() {
    expect_true_recording cortex-m0 qemu-system-arm -M microbit -global nrf51-soc.sram-size=262144 -semihosting
}

test_rv32imc() {
    expect_true_recording rv32imc qemu-system-riscv32 -M virt -cpu lowrisc-ibex -bios none -serial stdio
}

run_tests
