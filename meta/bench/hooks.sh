#!/usr/bin/env bash
# The mean and the worst case of each hook in a plain port built for size, and the cost of draining.
set -euo pipefail
here=$(dirname "$0")

paste <("$here/hook_cost" cortex-m3) <("$here/hook_cost" riscv64) | awk '
    BEGIN {
        format = "%-11s %-7s %6s %6s %6s   %6s %6s %6s\n"
        printf "%-19s %20s   %20s\n", "instructions, bytes", "Cortex-M3", "riscv64"
        printf format, "hook", "stacks", "mean", "worst", "stack", "mean", "worst", "stack"
    }
    $1 == "hook" { printf format, $3, $2, $4, $5, $6, $10, $11, $12 }
    $1 == "drain" { printf format, "drain a KiB", "of " $2 / 1024 "M", $3, "", "", $6, "", "" }'
