#!/usr/bin/env bash
# Branch traces against counts from mathematics, in every mode and by every way out of the kernel.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

FIBONACCI=$ROOT/build/tests/workloads/x86_64/fibonacci
# The workload computes F(12) = 144 five times, each in 2 F(13) - 1 calls.
EACH=$((2 * 233 - 1))

setup() {
    sonde boot --add "$FIBONACCI" --out . -c '
        profile -q --branches bts --aux-size 32K -o bts.sonde fibonacci 12 &&
        profile -q --branches pt -o pt.sonde fibonacci 12 &&
        profile -q --branches pt:fibonacci -o function.json fibonacci 12 &&
        profile -q --branches bts --aux-size 16K --mode fill -o fill.sonde fibonacci 12 &&
        profile -q --branches bts --aux-size 16K --mode ring -o ring.sonde fibonacci 12 &&
        runas 1000 profile -q --branches bts -o user.sonde fibonacci 12' >output
}

# report FILE: leaves ./rows with one JSON object on each line.
report() {
    sonde report "$1" --elf "$FIBONACCI" --branches --json 2>warnings |
        tr -d ' \n' | sed 's/[{}]/\n/g' >rows
}

total() {
    grep -E '"lost_bytes"' rows | sed -E "s/.*\"$1\":([0-9]+).*/\1/"
}

# calls FUNCTION [CALLER]
calls() {
    grep -F "${2:+\"caller\":\"$2\",}\"function\":\"$1\"" rows | sed -nE '1s/^"calls":([0-9]+).*/\1/p'
}

test_the_program_runs_as_it_would_untraced() {
    expect_equal "$(uniq -c "$FIXTURES/output" | xargs)" "6 144"
}

test_every_call_is_counted_under_its_caller() {
    local name caller
    for name in bts pt user; do
        report "$FIXTURES/$name.sonde"
        expect_equal "$(total lost_bytes) $(total undecoded_bytes)" "0 0"
        expect_equal "$(calls fibonacci)" $((5 * EACH))
        expect_equal "$(calls fibonacci fibonacci)" $((5 * EACH - 5))
        expect_equal "$(calls descend)" 5
        for caller in in_handler in_thread descend; do
            expect_equal "$(calls fibonacci $caller)" 1
        done
        # The second comes after the longjmp.
        expect_equal "$(calls fibonacci main)" 2
    done
}

test_one_function_is_traced_alone() {
    report "$FIXTURES/function.json"
    expect_equal "$(calls fibonacci) $(total calls)" "$((5 * EACH)) $((5 * EACH))"
}

test_what_does_not_fit_is_counted() {
    local mode whole
    report "$FIXTURES/bts.sonde"
    whole=$(total bytes)
    for mode in fill ring; do
        report "$FIXTURES/$mode.sonde"
        expect_between "$(total bytes)" 8192 16384
        expect_between $(($(total bytes) + $(total lost_bytes))) $((whole * 99 / 100)) $((whole * 101 / 100))
        expect_match warnings 'bytes of the branch trace were lost'
    done
    expect_match rows '"function":"printf"'
}

test_snapshots_and_exit_dumps_hold_the_trace() {
    local file
    # shellcheck disable=SC2016 # the guest's shell expands it
    echo 'profile -q -p $$ -e --branches pt; fibonacci 12; profile -q -p $$ -d -o proc.sonde' >script
    sonde boot --add "$FIBONACCI" --add script --out . -c 'sh script'
    for file in proc.sonde sh_*.profile; do
        report "$file"
        expect_equal "$(calls fibonacci)" $((5 * EACH))
    done
}

# The call that was under way may have been traced and not finished.
test_stopping_under_a_running_thread_keeps_its_last_calls() {
    local finished
    finished=$(sonde boot --add "$ROOT/build/tests/branches/x86_64/stopping" --out . -c stopping)
    expect_between "$finished" 100 1000000
    report stopping_*.profile
    expect_equal "$(total lost_bytes) $(total undecoded_bytes)" "0 0"
    expect_between "$(calls tick)" "$finished" $((finished + 1))
}

# In a ring nothing is read out before the end.
test_a_dead_kernels_ram_holds_the_trace() {
    expect_status 125 sonde record --branches pt --mode ring --add "$FIBONACCI" -o dead.sonde -- \
        /bin/sh -c 'fibonacci 12; echo panic >/sys/kernel/crash'
    expect_match stderr "out of the guest's memory"
    report dead.sonde
    expect_equal "$(calls fibonacci) $(total lost_bytes)" "$((5 * EACH)) 0"
}

test_a_name_that_is_not_one_plain_function_is_remarked_on() {
    cat >copies.c <<'END'
#include <string.h>
static volatile int sink;
__attribute__((noipa)) static void copy(void) __asm__("work.constprop.0");
static void copy(void) { sink = 1; }
__attribute__((noipa)) void work(void) { sink = 2; }
int main(int argc, char **argv) { copy(); work(); work(); return !strlen(argv[0]); }
END
    gcc -O2 -static copies.c -o copies
    expect_status 0 sonde record --branches pt:work -o work.sonde -- ./copies
    expect_match stderr 'only work is traced, and not work.constprop.0'
    report work.sonde
    expect_equal "$(calls work)" 2
    expect_status 125 sonde record --branches pt:strlen -- ./copies
    expect_match stderr 'cannot trace strlen: it is an indirect function'
}

test_stepping_is_the_profilers_own_time() {
    local name counts=()
    sonde record -t page_fault -o plain.sonde -- "$FIBONACCI" 12
    for name in plain.sonde "$FIXTURES/pt.sonde"; do
        counts+=("$(sonde report "$name" | tr -d , | sed -nE 's/.*: ([0-9]+) instructions.*/\1/p')")
    done
    expect_between "${counts[1]}" $((counts[0] * 3 / 4)) $((counts[0] * 5 / 4))
}

test_the_page_has_the_calls() {
    sonde view "$FIXTURES/pt.sonde" --elf "$FIBONACCI" -o page.html
    expect_match page.html 'in_handler'
}

test_a_program_with_glibc_on_four_cpus() {
    gcc -O2 -pthread "$ROOT/tests/workloads/fibonacci.c" -o app
    sonde record --cpus 4 --branches pt:in_thread -o app.sonde -- ./app 12
    report app.sonde
    expect_equal "$(calls fibonacci) $(total undecoded_bytes)" "$EACH 0"
}

# objdump shows fwait (9b) as part of the next instruction.
test_instruction_lengths_are_objdumps() {
    gcc -O2 -static -pthread "$ROOT/tests/workloads/fibonacci.c" -o app
    gcc -I"$ROOT"/toolchain/libsonde{,/include} "$ROOT"/{tests/branches/lengths,toolchain/libsonde/trace/x86}.c -o lengths
    objdump -d --insn-width=15 app | awk -F'\t' 'NF == 3 && $2 !~ /^9b/ { sub(/ +$/, "", $2); print $2 }' >code
    expect_between "$(wc -l <code)" 50000 10000000
    expect_equal "$(./lengths <code)" ""
}

test_bad_requests_are_refused() {
    expect_status 2 sonde record --branches lbr -- "$FIBONACCI"
    expect_status 125 sonde record --branches pt:fibonaci -- "$FIBONACCI"
    expect_match stderr 'cannot trace fibonaci: .*did you mean fibonacci'
    expect_status 125 sonde record --arch riscv64 --branches pt -- "$ROOT/build/share/sonde/riscv64/bin/true"
    expect_match stderr 'only x86-64 can trace branches'
    expect_status 1 sonde boot -c 'profile -a -e && profile -a -e --branches pt'
    expect_match stderr 'made without --branches'
}

run_tests
