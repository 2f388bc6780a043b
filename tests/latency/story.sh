# shellcheck shell=bash
# Turns a story of a few lines into a dump, so that every figure in a report is known beforehand.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# story FILE: each line of standard input is "MICROSECONDS CPU TID VERB WORD...". Threads 1 to 4 are
# low, mid, high and other, with their tids as priorities; 0 is idle. An event's stack is one frame,
# at 0x1000 * tid, which the listing FILE.nm names after the thread.
story() {
    printf '%016x T in_%s\n' 4096 low 8192 mid 12288 high 16384 other 20480 nowhere >"$1.nm"
    jq -Rn '
        def ns: tonumber * 1000 | round;
        def lock($phase): {type: "lock", $phase, name: .[4], lock: (.[4] | explode | add), kind: (.[5] // "mutex")};
        def switch($reason): {type: "context_switch", $reason, next_pid: 0, next_tid: (.[4] | tonumber)};
        def handler: {number: (.[4] | explode | add), name: .[4]};
        [inputs | split(" ") | {time_ns: (.[0] | ns), cpu: (.[1] | tonumber), pid: 0, tid: (.[2] | tonumber),
                stack: [4096 * (.[2] | tonumber) + 1], kernel_frames: 1} + (
            if .[3] == "blocks" then switch("blocked")
            elif .[3] == "yields" then switch("preempted")
            elif .[3] == "wakes" then {type: "wakeup", woken_pid: 0, woken_tid: (.[4] | tonumber)} +
                (if .[5] then .[1:] | handler | {interrupt: .number, interrupt_name: .name} else {} end)
            elif .[3] == "interrupt" then {type: "interrupt", duration_ns: (.[5] | if . then ns else . end)} + handler
            elif .[3] == "unmasks" then {type: "interrupts_off", duration_ns: (.[4] | ns)}
            elif .[3] == "priority" then {type: "priority", priority: (.[4] | tonumber)}
            elif .[3] == "lost" then {type: "lost", lost_type: .[4], count: 1, duration_ns: (.[5] | ns)}
            elif .[3] == "sample" then {type: "sample"}
            else lock(.[3]) end)] as $told |
        [["idle", "low", "mid", "high", "other"] | to_entries[] | {time_ns: 0, pid: 0, tid: .key} +
            ({type: "thread_create", name: .value}, {type: "priority", priority: .key})] as $threads |
        {strings: [], sonde: {version: 1, word_size: 8, system_wide: true, start_ns: 0, event_mask: 14681088,
                marks: $told | map(select(.type == "lost"))},
            events: ($threads + ($told | map(select(.type != "lost"))))}' >"$1"
}

# expect_report FILE VIEW... -- FILTER EXPECTED
expect_report() {
    sonde report "$1" --elf "$1.nm" --json "${@:2:$#-4}" >report.json
    expect_equal "$(jq -c "${*: -2:1}" report.json)" "${*: -1}"
}

# shellcheck disable=SC2034 # for the files that source this one
INVERSION='0 0 1 taken bus
10 0 1 interrupt timer 2
11 0 1 wakes 3 timer
12 0 1 yields 3
20 0 3 wait bus
21 0 3 blocks 1
30 0 1 wakes 2
31 0 1 yields 2
100 0 2 interrupt disk 50
531 0 2 blocks 1
600 0 1 released bus
601 0 1 wakes 3
604 0 1 yields 3
620 0 3 taken bus
700 0 3 released bus'
