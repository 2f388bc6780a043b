#!/usr/bin/env bash
# sonde record on the reference kernel: what comes out, and every way that a run can end.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "$0")/lib.sh"

# start_endless FILE OPTION...: returns once some samples have been taken.
start_endless() {
    start_sonde record -F 20000 -o "$@" -- "$WORKLOADS/endless"
    eventually grep -q running stdout
    watch_emulator
}

expect_endless_recording() {
    expect_between "$(share_of "$1" 'main;forever$')" 80 100
}

test_a_program_keeps_its_streams_and_status() {
    expect_status 9 sonde record -- "$GUEST/sh" -c "cat; echo \"\$0|\$1\" >&2; exit 9" '' 'a b' <<<typed
    expect_equal "$(cat stdout)" typed
    expect_equal "$(head -n 1 stderr)" '|a b'
    expect_match stderr '^sonde: wrote sh.sonde .* 0 lost$'
}

test_runs_repeat_however_the_input_arrives() {
    seq 30000 >input
    sonde record -t all -F 50000 -o filed.sonde -- "$GUEST/cat" <input >first
    { head -c 1000 input && sleep 0.5 && tail -c +1001 input; } |
        sonde record -t all -F 50000 -o piped.sonde -- "$GUEST/cat" | { sleep 1 && cat >second; }
    cmp input first
    cmp input second
    cmp filed.sonde piped.sonde
}

test_ten_at_once_give_the_same_recording() {
    local run pids=()
    for run in {0..9}; do
        sonde record -F 10000 -o "$run.sonde" -- "$WORKLOADS/split" 10 &
        pids+=($!)
    done
    for run in {0..9}; do expect_end "${pids[run]}" 0; done
    for run in {1..9}; do cmp 0.sonde "$run.sonde"; done
    expect_between "$(fact 0.sonde .events.sample)" 80 130
}

test_two_runs_can_share_a_name() {
    start_endless run.sonde
    eventually test -s run.sonde
    sonde record -F 10000 -o run.sonde -- "$WORKLOADS/split" 10
    expect_between "$(fact run.sonde .events.sample)" 80 130
    kill -TERM "$started"
    expect_end "$started" 143
    expect_endless_recording run.sonde
    expect_equal "$(sonde info run.sonde 2>&1 >/dev/null)" ''
    expect_nothing_left
}

test_a_file_from_the_guest_does_not_replace_the_recording() {
    sonde record --out . -- "$GUEST/sh" -c 'echo other >sh.sonde'
    expect_equal "$(fact sh.sonde .lost)" 0
}

test_json_holds_what_the_binary_form_does() {
    for form in json sonde; do
        sonde record --arch riscv64 -F 10000 -o run.$form -- "$WORKLOADS/../riscv64/split" 10
    done
    expect_equal "$(jq '[.events[] | select(.type == "sample")] | length' run.json)" \
        "$(fact run.sonde .events.sample)"
    expect_between "$(share_of run.json 'one_round;sixty$')" 40 80
}

test_libraries_come_along_and_binaries_outlast_their_files() {
    mkdir lib
    echo 'int inner(void) { for (volatile int i = 0; i < 5000000; i++); return 42; }' >inner.c
    echo 'int inner(void); int outer(void) { return inner(); }' >outer.c
    echo 'int outer(void); int main(void) { return outer(); }' >app.c
    gcc -shared -fPIC inner.c -o lib/libinner.so
    gcc -shared -fPIC outer.c -Llib -linner "-Wl,-rpath,\$ORIGIN" -o lib/libouter.so
    gcc app.c -Llib -louter "-Wl,-rpath,\$ORIGIN/lib" -o app
    expect_status 42 sonde record -- ./app
    rm lib/libinner.so
    expect_between "$(share_of app.sonde 'main;outer;inner$')" 80 100
    expect_status 125 sonde record -- ./app
    expect_match stderr 'libouter.so needs libinner.so'
    expect_between "$(share_of app.sonde 'main;outer;inner$')" 80 100
}

test_a_cross_compilers_libraries_need_no_variable() {
    printf '#include <stdlib.h>\nint main(void) { return getenv("LD_LIBRARY_PATH") ? 1 : 42; }' >app.c
    riscv64-linux-gnu-gcc app.c -o app
    expect_status 42 sonde record --arch riscv64 -- ./app
}

test_only_a_librarys_name_makes_a_program_a_library() {
    echo 'int main(void) { return 42; }' | gcc -x c -fPIE -pie - -o my.solver
    expect_status 42 sonde record -- ./my.solver
    cp my.solver libmy.so.1
    expect_status 125 sonde record -- ./libmy.so.1
    expect_match stderr 'is not a program'
}

test_a_script_brings_its_interpreter() {
    printf '#!/usr/bin/env lua5.4 \nprint(6 * arg[1])\n' >script.lua
    expect_equal "$(sonde record -- ./script.lua 7)" 42
}

test_a_crash_keeps_its_recording() {
    expect_status 139 sonde record -- "$WORKLOADS/crash"
    expect_match stderr 'Segmentation fault'
    expect_between "$(share_of crash.sonde 'before_the_crash$')" 80 100
}

test_losses_are_reported() {
    sonde record -t syscall --mode fill --buffer 16K -- "$WORKLOADS/counts" syscalls 20000 2>stderr
    expect_match stderr " $(fact counts.sonde .lost) lost \(syscall [1-9]"
}

test_a_timeout_gives_a_whole_recording() {
    expect_status 124 sonde record --timeout 1.5 --mode ring -o run.json -- "$WORKLOADS/endless"
    expect_match stderr 'timed out after 1.5 s'
    expect_endless_recording run.json
}

test_sigterm_gives_a_whole_recording() {
    start_endless run.sonde
    kill -TERM "$started"
    expect_end "$started" 143
    expect_no_match stderr "guest's memory"
    expect_endless_recording run.sonde
    expect_nothing_left
}

test_a_terminal_shows_progress_and_takes_ctrl_c() {
    expect_status 130 "$ON_TERMINAL" running '' 'Ctrl-C ends it' $'\003' -- \
        "$SONDE" record -F 20000 -- "$WORKLOADS/endless"
    expect_match stdout 'sonde: wrote endless.sonde'
    expect_endless_recording endless.sonde
}

test_a_killed_qemu_loses_nothing() {
    start_endless run.sonde
    kill -KILL "$emulator"
    expect_end "$started" 125
    expect_match stderr 'QEMU was killed by signal 9'
    expect_endless_recording run.sonde
    expect_between "$(fact run.sonde .lost)" 0 1
    expect_nothing_left
}

# expect_death WORD STATUS OPTION...
expect_death() {
    expect_status "$2" sonde record "${@:3}" -- /bin/sh -c "echo $1 >/sys/kernel/crash"
    expect_match stderr "out of the guest's memory"
    expect_equal "$(last_samples sh.sonde 10 | sort -u)" "crash_by_$1"
}

test_a_panic_shows_its_cause() {
    expect_death panic 125
    expect_match stderr 'kernel panic: asked for'
    expect_match stderr 'called from 0x[0-9a-f]+ \(crash_by_panic\)'
    expect_death panic 125 --arch riscv64
}

test_a_triple_fault_shows_its_cause() {
    expect_death reset 125
    expect_match stderr 'triple fault'
    # On the wall clock a busy host leaves few samples, and one may fall in the clock's code.
    expect_status 125 sonde record --cpus 2 -F 10000 -- /bin/sh -c 'echo reset >/sys/kernel/crash'
    sonde script sh.sonde --json | jq -r 'select(.type == "sample") | [.stack[].function] | join(" ")' |
        tail -n 1 >last
    expect_match last crash_by_reset
    expect_match stderr 'triple fault'
}

test_a_hang_with_interrupts_off_shows_its_cause() {
    expect_death hang 124 --timeout 1.5 --mode ring --buffer 64K
}

test_a_killed_sonde_leaves_no_qemu() {
    start_endless run.sonde
    kill -KILL "$started"
    expect_nothing_left
}

test_a_closed_pipe_ends_the_run() {
    { sonde record -- "$GUEST/cat" /dev/zero 2>stderr || echo $? >status; } | head -c 10 >start
    expect_equal "$(cat status)" 141
    expect_match stderr 'wrote cat.sonde'
}

test_a_disk_that_fills_up_leaves_a_recording() {
    local name
    for name in run.sonde run.json; do
        start_endless $name -F 100000 --buffer 64K
        fill_disk 40000
        expect_end "$started" 125
        expect_match stderr 'File too large'
        expect_between "$(fact $name .events.sample)" 1000 40000
        expect_nothing_left
    done
}

test_a_full_disk_is_named() {
    expect_status 125 sonde record -o /dev/full -- "$GUEST/true"
    expect_match stderr 'No space left'
}

test_mistakes_are_named_before_a_boot() {
    echo precious >kept.sonde
    expect_status 125 sonde record -o kept.sonde -- ./missing
    expect_match stderr 'missing: No such file'
    expect_status 125 sonde record -- ./kept.sonde
    expect_match stderr 'is not a program'
    expect_status 125 sonde record -o no/folder.sonde -- "$GUEST/true"
    expect_match stderr 'cannot write no/folder.sonde'
    expect_status 2 sonde record -t sample,sycall -- "$GUEST/true"
    expect_match stderr "Unknown event type 'sycall' specified.*did you mean 'syscall'"
    expect_status 2 sonde record -F 0 -- "$GUEST/true"
    expect_equal "$(echo ./*.sonde) $(cat kept.sonde)" './kept.sonde precious'
}

run_tests
