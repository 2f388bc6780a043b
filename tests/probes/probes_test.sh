#!/usr/bin/env bash
# Probes on user and kernel functions, against a program whose calls are known.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"

PROBED=$ROOT/build/tests/probes/$ARCH/probed
KERNEL=$ROOT/build/share/sonde/$ARCH/kernel.elf
RETURNS=()
for name in add fibonacci descend catch_jump split interrupt_self; do
    RETURNS+=(--probe "$name%return")
done

# calls RECORDING: leaves its probe events in calls.json.
calls() {
    sonde export "$1" --to json | jq '{events: [.events[] | select(.type == "probe") | del(.stack)]}' >calls.json
}

# expect_calls FUNCTION COUNT RETURNED [FILTER]: the filter holds for the list of its calls.
expect_calls() {
    expect_true calls.json "[.events[] | select(.function == \"$1\")] |
        if length == $2 and (map(select(has(\"result\"))) | length) == $3 then ${4:-true}
        else [length, (map(select(has(\"result\"))) | length)] end"
}

# expect_mischief RECORDING: fibonacci(15) takes 2 * F(16) - 1 calls, and 100 of descend's jump.
expect_mischief() {
    calls "$1"
    expect_calls fibonacci 1973 1973 '(map([.arguments[0], .result]) | unique | map(.[1])) ==
        [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610]'
    expect_calls descend 1151 1051 'all(.arguments[1] == 1 and .result == null or
        .arguments[1] == 0 and .result == .arguments[0])'
    expect_calls catch_jump 10 10 'all(.result == 77)'
    expect_calls split 1 1 '.[0].result == 1'
    expect_calls interrupt_self 1 1 '.[0].result == 55'
    expect_calls add 101 101
    expect_equal "$(lost "$1")" 0
}

# expect_true_stacks RECORDING: whatever is in fibonacci, probe or sample, was called as it truly is.
expect_true_stacks() {
    local type
    for type in probe sample; do
        folded "$1" $type | grep -a fibonacci >stacks
        expect_between "$(total . <stacks)" 100 100000
        expect_equal "$(total ';main(;play_mischief)?(;fibonacci){1,15}(;[^;]*_\[k\])* ' <stacks)" \
            "$(total . <stacks)"
    done
    expect_equal "$(folded "$1" probe | total ';split;call_often;add ')" 100
    expect_equal "$(folded "$1" probe | total ';on_signal;add ')" 1
    expect_equal "$(folded "$1" probe | total ';main(;play_mischief)?;fibonacci ')" 1
    expect_equal "$(folded "$1" | total 'unknown|\[probes\]')" 0
}

test_calls_from_four_cpus_are_all_counted() {
    record --cpus 4 --probe add%return -o run.sonde -- "$PROBED" threads
    calls run.sonde
    expect_calls add 10000 10000 'all(.arguments[1:5] == [2, 3, 4, 5] and .result == .arguments[0] + 9)
        and (map(.tid) | unique | length) == 4'
    sonde report --probes run.sonde >table
    expect_match table '^add +10,000 '
    expect_match table 'How long add took'
}

test_recursion_longjmp_fork_and_signals_confuse_neither_returns_nor_stacks() {
    expect_status 0 record -F 50000 "${RETURNS[@]}" -o run.sonde -- "$PROBED" mischief
    expect_equal "$(cat stdout)" "610 1 55"
    expect_mischief run.sonde
    expect_true_stacks run.sonde
}

test_a_pie_and_glibc_without_frame_pointers_are_probed_and_unwound() {
    "$ARCH-linux-gnu-gcc" -O2 -g -pie -fPIE -fomit-frame-pointer -fno-optimize-sibling-calls \
        "$ROOT/tests/probes/probed.c" -o probed
    expect_status 0 record -F 20000 --unwind dwarf,2K "${RETURNS[@]}" --probe printf%return \
        --probe libc:waitpid -o run.sonde -- ./probed mischief
    expect_mischief run.sonde
    expect_calls printf 1 1 '.[0] | .arguments[1:4] == [610, 1, 55] and .result == 9'
    expect_calls waitpid 1 0
    expect_true_stacks run.sonde
}

test_an_exception_passes_through_a_function_whose_return_is_awaited() {
    cat >throws.cc <<'END'
namespace risky { __attribute__((noipa)) int twice(int n) { if (n % 3 == 0) throw n; return 2 * n; } }
int main() { int caught = 0; for (int i = 0; i < 30; i++) try { risky::twice(i); } catch (int) { caught++; } return caught; }
END
    x86_64-linux-gnu-g++ -O2 throws.cc -o throws
    expect_status 10 sonde record --probe risky::twice%return -o run.sonde -- ./throws
    calls run.sonde
    expect_calls risky::twice 30 20 'all(.result == null or .result == 2 * .arguments[0])'
}

test_a_kernel_function_shows_its_caller_and_result() {
    record -t probe -F 100000 --probe sys_getppid%return --probe trap_syscall%return -o run.sonde \
        -- "$PROBED" syscalls
    expect_equal "$(count run.sonde sample)" 0
    calls run.sonde
    expect_calls sys_getppid 1000 1000 'all(.result == 2) and (map(.duration_ns) | sort | .[900]) < 30'
    expect_true calls.json '[.events[] | select(.function == "trap_syscall") | has("result")] |
        length > 1000 and (.[:-1] | all) and (last | not)'
    expect_equal "$(folded run.sonde probe | total ';main;getppid;.*;trap_syscall_\[k\];sys_getppid_\[k\] ')" 1000
}

test_nine_in_ten_kernel_functions_are_probed_all_at_once() {
    expect_status 0 record --cpus 2 -a -F 100 --depth 8 --probe 'kernel:*%return' -o run.sonde -- "$PROBED" mischief
    expect_equal "$(cat stdout)" "610 1 55"
    local all refused
    all=$(readelf -sW "$KERNEL" | grep -c ' FUNC ')
    refused=$(grep -c 'cannot probe' stderr)
    expect_between $((1000 * (all - refused) / all)) 900 990
    sonde report --probes --json --limit 0 run.sonde >calls.json
    expect_true calls.json '[.probes[] | select(.name == "space_fork") | .count, .unfinished] == [1, 0]'
    expect_true calls.json '.probes | length > 100'
}

# cost_with OPTION...: the program's instructions, less the profiler's.
cost_with() {
    record -t signpost -o run.sonde "$@" 2>/dev/null
    sonde report --stat --json run.sonde | jq '[.threads[].run_ns] | add'
}

test_the_handling_of_probes_stays_out_of_a_programs_cost() {
    local plain
    plain=$(cost_with -- "$PROBED" 1000)
    expect_between $((($(cost_with --probe add%return -- "$PROBED" 1000) - plain) / 1000)) -30 30
    plain=$(cost_with -- "$PROBED" syscalls)
    expect_between $((($(cost_with --probe sys_getppid%return -- "$PROBED" syscalls) - plain) / 1000)) -30 30
}

test_a_refusal_gives_its_reason_before_the_program_runs() {
    printf 'static int twin(void) { return 1; } int (*one)(void) = twin; int main(void) { return 0; }' >one.c
    printf 'static int twin(void) { return 2; } int (*two)(void) = twin; void odd(void); ' >two.c
    printf '__asm__(".text; .balign 4; .type odd, @function; odd: .byte 0x7f, 0x7f, 0x7f, 0x7f");' >>two.c
    "$ARCH-linux-gnu-gcc" -static one.c two.c -o twins
    cp twins twins.cgi
    expect_transcript --add "$PROBED" --add twins --add twins.cgi <<'END'
$ profile --probe fibonaci probed mischief
profile: cannot probe fibonaci: no such function; did you mean fibonacci, in *probed?
$ profile --probe inlined_away probed mischief
profile: cannot probe inlined_away: it has no code of its own in *probed: it was inlined*
$ profile --probe may_run_on probed mischief
profile: cannot probe may_run_on: it has no code of its own in the kernel*
$ profile --probe sonde_make_room probed mischief
profile: cannot probe sonde_make_room: it handles traps, NMIs or the profiler's own events*
$ profile --probe trap_entry probed mischief
profile: cannot probe trap_entry: it handles traps*
$ profile --probe add%exit probed mischief
profile: cannot probe add%exit: only %return may follow the function
$ profile --probe nowhere:add probed mischief
profile: cannot probe nowhere:add: there is no program or library called nowhere
$ profile --probe twin twins
profile: cannot probe twin: it is ambiguous in *twins; say one.c:twin or two.c:twin
$ profile --probe odd twins
profile: cannot probe odd: its first instruction is unknown*
$ runas 1000 profile --probe kernel:schedule probed mischief
profile: cannot probe kernel:schedule: only root may probe the kernel
$ profile -q --probe two.c:twin -o twin.sonde twins; echo $?
0
$ profile -q --probe twins.cgi:main -o named.sonde twins.cgi
$ profile -q --probe main -o crash.sonde probed crash; echo $?
13*
$ runas 1000 profile -q --probe probed:add -o child.sonde sh -c 'probed 7; probed 5'
END
    calls child.sonde
    expect_calls add 12 0
}

test_probes_live_and_die_with_their_recording() {
    expect_status 0 boot --add "$ROOT/build/tests/probes/$ARCH/lifetime" <<<'cd /tmp; lifetime'
    expect_equal "$(grep -c '^ok' stdout)" 5
}

# A breakpoint that was left would be a trap of a hundred instructions in each of the later calls.
test_the_kernels_code_is_restored() {
    boot --add "$PROBED" <<'END'
profile -q -t signpost -o before.sonde probed syscalls
profile -q --probe sys_getppid%return -o during.sonde probed syscalls
profile -q -t signpost -o after.sonde probed syscalls
END
    local own='[.threads[] | .run_ns + .overhead_ns] | add / 1000 | round'
    expect_between "$(sonde report --stat --json after.sonde | jq "$own")" 1 \
        $(($(sonde report --stat --json before.sonde | jq "$own") + 10))
    expect_equal "$(count during.sonde probe)" 1000
}

test_a_function_that_begins_with_its_loop_counts_calls() {
    cat >loop.c <<'END'
__attribute__((noipa)) void spin(volatile int *turns) { while (--*turns > 0); }
int main(void) { for (int i = 0; i < 10; i++) spin(&(volatile int){100}); }
END
    "$ARCH-linux-gnu-gcc" -O2 -fcf-protection=none -static loop.c -o loop
    local probe
    for probe in spin spin%return; do
        sonde record --arch "$ARCH" --probe "$probe" -o loop.sonde -- ./loop
        expect_equal "$(sonde info loop.sonde --json | jq .events.probe)" 10
    done
}

run_tests
