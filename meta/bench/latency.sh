#!/usr/bin/env bash
# What the hooks for interrupts, wake-ups and locks cost in a plain port, with names of 0 to 16 bytes.
set -euo pipefail
for cpu in cortex-m3 riscv64; do
    echo "$cpu, in instructions and bytes of stack:"
    "$(dirname "$0")/hook_cost" "latency-$cpu" | awk '
        BEGIN { printf "%-24s %-7s %6s %6s %6s\n", "hook", "stacks", "mean", "worst", "stack" }
        $1 == "hook" { printf "%-24s %-7s %6d %6d %6d\n", $3, $2, $4, $5, $6 }'
done
