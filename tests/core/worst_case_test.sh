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

    # Draining a ring of 16 MiB costs no more for each byte than draining one of 1 MiB.
    expect_between "$(awk '$1 == "drain" && $2 == 16384 { print $3 }' measured)" 1000 \
        "$(awk '$1 == "drain" && $2 == 1024 { print $3 + 10 }' measured)"
}

test_cortex_m3() {
    expect_budgets cortex-m3 <<'END'
none kmalloc 160 315 96
none kfree 160 315 96
none switch 170 320 96
none sample 165 295 112
none fault 185 315 104
none signpost 210 345 144
none span 315 450 144
none filesystem 330 460 112
caller kmalloc 215 370 96
caller sample 215 355 112
whole kmalloc 745 1040 104
whole switch 745 995 104
whole sample 730 1000 112
whole signpost 775 1065 144
END
}

test_riscv64() {
    expect_budgets riscv64 <<'END'
none kmalloc 228 420 192
none kfree 228 420 192
none switch 235 410 224
none sample 270 410 224
none signpost 328 480 272
caller kmalloc 315 520 208
whole kmalloc 575 870 256
whole switch 590 865 288
whole sample 630 800 272
whole signpost 690 990 320
END
}

run_tests
