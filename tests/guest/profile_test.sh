#!/usr/bin/env bash
# The flags, messages and statuses of profile.
# shellcheck disable=SC2016 # the variables in single quotes are jq's
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

TYPES='sample, malloc, free, mmap, munmap, process_create, process_exec, process_exit, '
TYPES+='thread_create, thread_exit, context_switch, kmalloc, kfree, page_fault, syscall, signpost, '
TYPES+='filesystem, interrupt, wakeup, lock'

test_usage_and_the_lines_that_scripts_rely_on() {
    expect_transcript <<'E'
$ profile >usage; echo $?; profile --help >help; echo $?; profile --list >list
0
0
$ profile -t bogus -c true 2>unknown; echo $?
1
$ profile -p 1 2>none; echo $?; profile -p 1 -e -d 2>two; echo $?; profile -a -edf 2>three
1
1
E
    expect_match usage '^Usage: profile'
    expect_equal "$(tail -n 1 usage)" "Event type can be one of: $TYPES"
    cmp usage help
    expect_equal "$(paste -sd, list)" "${TYPES// /}"
    expect_equal "$(cat unknown)" "Unknown event type 'bogus' specified."
    expect_equal "$(sort -u none two three)" '-p <PID> requires -e xor -d xor -w xor -f.'
}

test_mistakes_are_named_and_cost_no_file() {
    expect_transcript <<'E'
$ profile -p abc -e; profile -p 1 -a -e; profile -p 1 -c true; profile -c true extra
profile: a PID must be a number from 1 to 2147483647, not 'abc'
profile: give one target: -p PID or -a
profile: a command cannot be combined with -p, -e, -d, -f or -w
profile: unexpected 'extra': -c takes the whole command in quotes
$ profile -F 0 true; profile -F 100001 true; profile --depth 1025 true; profile --buffer 1 true
profile: the rate must be a number from 1 to 100000, not '0'
profile: the rate must be a number from 1 to 100000, not '100001'
profile: --depth must be a number from 0 to 1024, not '1025'
profile: --buffer must be a size from 16K to 1024M, not '1'
$ profile --mode=loop true; profile --unwind lbr true; profile -t sample,,free true
profile: --mode must be fill, ring or stream, not 'loop'
profile: --unwind must be fp or dwarf, not 'lbr'
Unknown event type '' specified.
$ profile -x; profile --nope; profile -o; profile -c "'open"; profile -c " "; profile -a -e -o f
profile: unknown option -x; see profile --help
profile: unknown option --nope; see profile --help
profile: -o needs a value: FILE
profile: the command has a ' that is not closed
profile: the command is empty
profile: -e and -f write nothing; give -o to -d or -w
$ echo kept >old; profile -o old missing; echo $?; profile -o old ./old; echo $?
profile: cannot run missing: not found on the PATH
127
profile: cannot run ./old: Permission denied
126
$ profile -o old --buffer 1G echo ran; echo $?; profile -q -o no/folder echo ran; echo $?
profile: cannot enable profiling of process *: Cannot allocate memory (try a smaller --buffer*
1
profile: cannot write no/folder: No such file or directory
125
$ profile -p 30000 -e; profile -p 1 -d; runas 5 profile -p 1 -e; runas 5 profile -a -e; echo $?
profile: cannot enable profiling of process 30000: No such process
profile: cannot disable profiling of process 1: Invalid argument (it is not on)
profile: cannot enable profiling of process 1: Operation not permitted (*another user's)
profile: cannot enable profiling of the whole system: Operation not permitted (only root may)
1
$ cat old; ls
kept
old
script
E
}

test_without_a_timer_it_says_so_and_stays_off() {
    expect_transcript --append profile_timer=off <<'E'
$ profile -p 1 -e; echo $?; profile -p 1 -d
profile: cannot enable profiling of process 1: Operation not supported (there is no timer*
1
profile: cannot disable profiling of process 1: Invalid argument (it is not on)
E
}

test_a_command_keeps_its_quotes_streams_and_status() {
    expect_transcript <<'E'
$ profile -o quotes.json -c "sh -c 'echo \"\$0|\$1\"; exit 3' \"a  b\" c\\ d"; echo $?
a  b|c d
profile: wrote quotes.json: * events, 0 lost
3
$ echo piped | profile -q -o cat.sonde -- cat
piped
$ profile -o crash.sonde crash; echo $?
profile: wrote crash.sonde: * events, 0 lost
profile: crash ended by signal 11 (Segmentation fault)
139
$ profile -c "split 10"; profile --format sonde -q -o named.json true
profile: wrote split_*.profile: * events, 0 lost
$ profile -q -o family.sonde -c "sh -c 'split 10; deep 2 10 &'"
$ profile -q -o alone.sonde --no-children -c "sh -c 'split 10; true'"
$ profile -q -o interrupted.sonde endless & sleep 0.05; kill -INT $!; wait $!; echo $?
running
130
$ miniprofile mini.sonde /bin/sh -c "split 20"
E
    expect_equal "$(echo ./*.profile | wc -w)" 1
    expect_true split_*.profile '(of("sample") | length >= 9) and
        (of("process_exec") | map(.executable | endswith("/split")) == [true])'
    expect_true quotes.json 'of("process_exit") | map(.status) | index(3) != null'
    expect_equal "$(head -c 6 named.json | tail -c 5)" SONDE
    expect_between "$(folded crash.sonde | total before_the_crash)" 17 23
    expect_between "$(folded family.sonde | total '^split;|^deep;')" 17 24
    expect_equal "$(folded alone.sonde | total '^split;')" 0
    expect_between "$(folded interrupted.sonde | total forever)" 35 100
    expect_between "$(folded mini.sonde | total one_round)" 17 23
}

test_signals_and_a_full_disk_end_it_properly() {
    expect_transcript <<'E'
$ profile -q -o ended.json endless & sleep 0.05; kill $!; wait $!; echo $?
running
143
$ profile -o deaf.sonde endless deaf & sleep 0.05; kill -INT $!; wait $!; echo $?
running
profile: wrote deaf.sonde: * events, 0 lost
profile: endless ended by signal 9 (Killed)
137
$ profile -o /dev/full echo ran; echo $?; profile -o /dev/full --format sonde true; echo $?
ran
profile: cannot write /dev/full: No space left on device
1
profile: cannot write /dev/full: No space left on device
1
E
    expect_between "$(folded ended.json | total forever)" 35 100
    expect_true ended.json '.sonde.stop_ns > .sonde.start_ns'
    expect_between "$(folded deaf.sonde | total forever)" 35 100
}

test_a_running_process() {
    expect_transcript <<'E'
$ endless & pid=$!; sleep 0.02
running
$ profile -p $pid -e; sleep 0.05; profile -p $pid -f; cp /proc/$pid/perf_events on.json
profile: cannot free profiling of process *: Invalid argument (it is still on*
$ profile -p $pid -d -o off.sonde; cp /proc/$pid/perf_events off.json; profile -p $pid -f
Profiling disabled.
profile: wrote off.sonde: * events, 0 lost
$ cat /proc/$pid/perf_events
cat: /proc/*/perf_events: No such file or directory
$ (sleep 0.1; echo) | profile -p $pid -w -o waited.json 2>summary
Profiling enabled, waiting for user input to disable...
Profiling disabled.
$ (sleep 0.1; echo) | profile -p $pid -w 2>/dev/null; cp /proc/$pid/perf_events left.json
Profiling enabled, waiting for user input to disable...
Profiling disabled.
$ kill $pid; wait; cp endless_$pid.profile exit.json
E
    for file in on.json off.json off.sonde waited.json left.json exit.json; do
        expect_between "$(folded $file | total '^endless;.*;main;forever')" 35 150
    done
    expect_equal "$(folded off.sonde)" "$(folded off.json)"
    expect_equal "$(folded exit.json)" "$(folded left.json)"
    expect_match summary "^profile: wrote waited.json: $(jq '.events | length' waited.json) events"
}

test_the_whole_system_with_its_idle_time() {
    expect_transcript <<'E'
$ profile -a -e; split 30; sleep 0.07; profile -a -d; cp /sys/kernel/profile all.json
Profiling disabled.
$ profile -a -f; cat /sys/kernel/profile
cat: /sys/kernel/profile: No such file or directory
$ endless & profile -a -q -o during.sonde sleep 0.05; kill $!
running
E
    expect_between "$(folded all.json | total '^split;')" 27 34
    expect_true all.json 'of("sample") | map(select(.pid == 0)) | length | . > 62 and . < 78'
    expect_between "$(folded during.sonde | total '^endless;')" 40 80
}

test_the_kernels_own_boot() {
    boot --append 'profile=sample,kmalloc profile_hz=20000' <<<'profile -q -a -d -o boot.json'
    expect_true boot.json '(of("process_exec")[0] | select(.pid == 1).time_ns) as $init |
        [of("sample", "kmalloc") | any(.time_ns < $init and .kernel_frames > 1)] == [true, true]'
}

test_rate_depth_and_unwinding() {
    boot <<'E'
profile -o slow.json -F 100 deep 2 100
profile -o fast.json -F 100000 deep 2 10
profile -o default.sonde deep 200 3
profile -o none.json --depth 0 deep 200 3
profile -o five.json --depth 5 deep 200 3
profile -o most.sonde --depth 1024 deep 1000 3
profile -o dwarf.sonde --unwind dwarf deep 100 3
E
    expect_between "$(count slow.json sample)" 8 12
    expect_between "$(count fast.json sample)" 980 1100
    expect_true none.json 'of("sample") | length > 0 and all(.stack == [])'
    expect_true five.json 'of("sample") | map(.stack | length) | max | . >= 5 and . <= 12'
    expect_between "$(folded default.sonde | grep -m 1 bottom | grep -o descend | wc -l)" 126 128
    expect_equal "$(folded most.sonde | grep -m 1 bottom | grep -o descend | wc -l)" 1000
    expect_match <(folded dwarf.sonde) ';main;(descend;){100}bottom'
    expect_match <(sonde report default.sonde) 'cut'
}

test_it_builds_against_other_libraries() {
    local compiler compilers=("$ARCH-linux-gnu-gcc")
    [ "$ARCH" != x86_64 ] || compilers+=(musl-gcc)
    for compiler in "${compilers[@]}"; do
        "$compiler" -Wall -Wextra -Werror -static -I"$ROOT/kernel" -idirafter "$ROOT/libc/include" \
            "$ROOT"/userland/profile/*.c "$ROOT"/kernel/sonde/read/*.c -o other-profile
        boot --add other-profile <<<'other-profile -o other.json split 10'
        expect_between "$(folded other.json | total one_round)" 8 12
    done
}

test_the_header_serves_plain_c_and_cpp() {
    cp "$ROOT/libc/include/profiling.h" .
    cat >marks.c <<'E'
#include "profiling.h"
int main(void)
{
    int span = perf_span_begin("work", 1);
    perf_signpost("half", 2);
    perf_span_end(span);
    return profiling_disable(-2) != -1 || errno != ESRCH;
}
E
    local strict=(-Wall -Wextra -Werror -pedantic)
    g++ "${strict[@]}" -fsyntax-only -x c++ marks.c
    clang "${strict[@]}" -fsyntax-only marks.c
    "$ARCH-linux-gnu-gcc" "${strict[@]}" -std=c99 -static marks.c -o marks
    record -o marks.json -- ./marks
    expect_true marks.json '[.strings[of("signpost")[].arg1]] == ["work", "half", "work"]'
}

test_enabling_again_refuses_other_options() {
    expect_transcript <<'E'
$ profile -q -a -e -F 500 --mode ring --unwind dwarf; profile -q -a -e -t syscall; echo $?
0
$ profile -q -a -e -F 500 --mode ring --unwind dwarf; echo $?
0
$ profile -q -a -e -F 600 2>rate; echo $?
125
$ profile -q -a -e --mode fill 2>mode; echo $?
125
$ profile -q -a -e --unwind fp 2>unwinder; echo $?
125
E
    expect_match rate 'another rate.*free it first'
}

run_tests
