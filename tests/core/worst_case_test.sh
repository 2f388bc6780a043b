#!/usr/bin/env bash
# The mean and the worst case of each hook in a plain port, in exact instructions, and its stack.
# They hold for every mode and buffer size: see meta/bench/plain_port/measure.c.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# expect_budgets CPU, with lines of "STACKS HOOK MEAN WORST STACK_BYTES" as its input.
expect_budgets() {
    local stacks hook budgets figures i
    "$ROOT/meta/bench/hook_cost" "$1" >measured
    while read -r stacks hook budgets; do
        read -ra budgets <<<"${budgets[*]}"
        read -ra figures < <(grep "^hook $stacks $hook " measured)
        for i in 0 1 2; do
            (expect_between "${figures[3 + i]}" 50 "${budgets[i]}") || fail "in: ${figures[*]}"
        done
    done
}

# Draining a ring of 16 MiB costs no more for each byte than draining one of 1 MiB.
expect_linear_draining() {
    expect_between "$(awk '$1 == "drain" && $2 == 16384 { print $3 }' measured)" 1000 \
        "$(awk '$1 == "drain" && $2 == 1024 { print $3 + 10 }' measured)"
}

# The budgets leave a little room above gcc 12, 14 and 16. No hook may take more than 192 bytes of stack.
test_cortex_m3() {
    expect_budgets cortex-m3 <<'END'
none kmalloc 135 250 104
none kfree 135 250 104
none switch 147 253 112
none sample 107 210 96
none fault 126 222 104
none signpost 146 245 120
none span 248 345 120
none filesystem 218 312 104
caller kmalloc 186 305 104
caller sample 152 255 96
whole kmalloc 440 690 104
whole switch 445 665 112
whole sample 415 620 96
whole signpost 440 670 120
whole span 550 880 120
whole filesystem 545 850 104
END
    expect_linear_draining
}

test_riscv64() {
    expect_budgets riscv64 <<'END'
none kmalloc 179 365 144
none kfree 179 365 144
none switch 195 365 160
none sample 141 290 128
none fault 171 335 144
none signpost 185 330 160
none span 256 412 160
none filesystem 287 435 144
caller kmalloc 236 435 144
whole kmalloc 512 830 192
whole switch 530 830 192
whole sample 470 780 176
whole fault 508 830 192
whole signpost 530 830 192
whole span 600 910 192
whole filesystem 605 910 192
END
    expect_linear_draining
}

test_interrupts_wakeups_and_locks_on_cortex_m3() {
    expect_budgets latency-cortex-m3 <<'END'
none interrupt_enter 192 357 112
none interrupt_exit 135 258 104
none interrupts_off_and_on 168 285 112
none wakeup 194 377 112
none priority 154 247 104
none lock_taken 216 374 128
none lock_released 174 290 128
END
}

run_tests
