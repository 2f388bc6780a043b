#!/usr/bin/env bash
# The core's size under gcc -Os, constants included, and the length of each port.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CORTEX_M3='arm-linux-gnueabi-gcc -mcpu=cortex-m3 -mthumb'
X86_64='x86_64-linux-gnu-gcc -mcmodel=kernel -mno-red-zone -mgeneral-regs-only -fcf-protection=none'

row() {
    printf '%6d %-6s %s\n' "$@"
}

# code NAME COMPILER SWITCH...
code() {
    local switches=("${@:3}")
    $2 -Os -ffreestanding -fno-pie -fno-stack-protector -fno-asynchronous-unwind-tables \
        -fcallgraph-info=su "${switches[@]/#/-DSONDE_}" -c build/dist/sonde.c -o "$work/sonde.o"
    row "$(size "$work/sonde.o" | awk 'NR == 2 { print $1 }')" bytes "$1: code (${switches[*]})"
}

# linked NAME FUNCTION...: what a linker keeps of the last build, for a kernel that calls just these.
IN_RAM=(init open_in start sample jitter task_create task_exit record_switch record_kmalloc record_kfree)
linked() {
    local functions=("${@:2}")
    arm-linux-gnueabi-ld -r --gc-sections "${functions[@]/#/--undefined=sonde_}" "$work/sonde.o" -o "$work/kept.o"
    row "$(size "$work/kept.o" | awk 'NR == 2 { print $1 }')" bytes "$1"
}

# deepest_stack FUNCTION: in the last build, by the compiler's call graph. The port's own is extra.
deepest_stack() {
    awk -F'"' -v start="$1" '
        function depth(name,    i, most, below) {
            for (i = 1; i <= callee_count[name]; i++)
                if ((below = depth(callee[name, i])) > most)
                    most = below
            return frame[name] + most
        }
        /^node/ && match($4, /[0-9]+ bytes/) { frame[$2] = substr($4, RSTART, RLENGTH) + 0 }
        /^edge/ { callee[$2, ++callee_count[$2]] = $4 }
        END { print depth(start) }' "$work/sonde.ci"
}

code 'smallest, Cortex-M3' "$CORTEX_M3" SAMPLES_ONLY=1 MAX_CPUS=1 LEVELS=1 CLOCK_BITS=32
row "$(deepest_stack sonde_sample)" bytes 'smallest, Cortex-M3: stack in sonde_sample()'
code 'tasks, Cortex-M3' "$CORTEX_M3 -ffunction-sections -fdata-sections" TIER=SONDE_TIER_TASKS MAX_CPUS=1 LEVELS=1 \
    CLOCK_BITS=32 SELF_CHECK=0
linked 'tasks, Cortex-M3: linked for samples, tasks, switches and the heap, kept in RAM' "${IN_RAM[@]}"
linked 'tasks, Cortex-M3: the same, drained to a log' "${IN_RAM[@]}" stop drain_to_log
code 'kernel events and threads, x86-64' "$X86_64" TASKS=1 SELF_CHECK=0
code 'with processes, x86-64' "$X86_64" PROCESSES=1 SELF_CHECK=0
code 'with the syscalls, x86-64' "$X86_64" SYSCALLS=1 SELF_CHECK=0

for example in i386 aarch64 cortex-m3; do
    row "$(cat meta/ports/$example/{port.c,sonde_config.h} | wc -l)" lines "port, $example"
done
row "$(find meta/ports/xv6 -type f -exec cat {} + | grep -cvE '^ *(/\*.*\*/)?$')" \
    lines 'port, xv6: its files, less blank lines and comments'
