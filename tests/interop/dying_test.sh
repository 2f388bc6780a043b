#!/usr/bin/env bash
# Each way of dying, on each CPU that has it, with a port and without.
# shellcheck source=tests/machine/fragile.sh
. "$(dirname "$0")/../machine/fragile.sh"

# expect_every_death COMMAND NAME CPU
expect_every_death() {
    local nested=fault bare=fault
    use_kernel "$2" "$3"
    case $3 in
    x86_64 | i386) bare=triple_fault ;;
    cortex-m) nested=lockup bare=lockup ;;
    esac
    expect_death "$1" panic panic 'out of luck'
    expect_death "$1" exit panic 'out of luck'
    expect_death "$1" oops panic 'out of luck.*, after .* 0x[0-9a-f]*bad0'
    expect_death "$1" fault fault '0x[0-9a-f]*bad0'
    backtrace dead.sonde >callers
    expect_match callers '^_start;kernel_main;obey;planted_fault;(fault_entry;)?on_fault$'
    expect_death "$1" again fault '0x[0-9a-f]*bad0.*over and over'
    expect_death "$1" nested $nested '0x[0-9a-f]*bad0.*then.*0x[0-9a-f]*bae0'
    expect_death "$1" bare $bare '0x[0-9a-f]*bad0'
    if [ "$1 $2" = 'record fragile' ]; then
        expect_status 124 sonde record --elf "$kernel" --timeout 4 --expect 'ready> ' --send hang -- \
            "${qemu[@]}" </dev/null
        expect_match stderr "planted_loop +kernels/$(marked HANG)"
    else
        expect_death "$1" hang timeout 'timed out'
    fi
}

for cpu in x86_64 i386 riscv64 aarch64 cortex-m; do
    eval "test_attach_on_${cpu/-/_}() { expect_every_death attach fragile $cpu; }
          test_record_on_${cpu/-/_}() { expect_every_death record fragile $cpu; }
          test_trace_on_${cpu/-/_}() { expect_every_death trace fragile $cpu; }
          test_a_port_on_${cpu/-/_}() { expect_every_death record ported $cpu; }"
done

run_tests
