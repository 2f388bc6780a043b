#!/usr/bin/env bash
# Guest instructions and bytes for each event at 16 user frames, beside Linux perf's.
set -euo pipefail
here=$(dirname "$0")

# NAME|TYPE|LOOP ARGUMENTS|SONDE'S OPTIONS|PERF'S EVENT
cases='sample_1kHz|sample|spin 250000|-F 1000|-e cpu-clock -F 1000
sample_10kHz|sample|spin 100000|-F 10000|-e cpu-clock -F 10000
syscall|syscall|syscall 50000||-e raw_syscalls:sys_enter -c 1
page_fault|page_fault|fault 50000||-e page-faults -c 1
context_switch|context_switch|switch 25000||-e context-switches -c 1
kmalloc|kmalloc|alloc 25000||-e kmem:kmalloc -c 1'

linux=$(while IFS='|' read -r name _ arguments _ event; do
    echo "$name.same|$arguments|$event -g"
    echo "$name.same.user|$arguments|$event -g --user-callchains"
    echo "$name.none|$arguments|$event"
    [ "$name" = sample_1kHz ] || echo "$name.vary|$arguments vary|$event -g"
done <<<"$cases" | "$here/linux_cost")

sed -n 's/^about /Beside /p' <<<"$linux"
format='%-15s %-7s %6s %6s %6s %10s %6s %6s %7s\n'
# shellcheck disable=SC2059 # one format for the head and the rows
printf "$format" event stacks Sonde perf ratio user-chain bytes perf frames
for stacks in same vary none; do
    while IFS='|' read -r name type arguments options _; do
        read -r _ perf perf_bytes < <(grep "^$name.$stacks " <<<"$linux") || continue
        [ $stacks != vary ] || arguments+=" vary"
        [ $stacks != none ] || options+=" --depth 0"
        # A buffer much smaller than the run, so that nearly all draining falls within the loop.
        # shellcheck disable=SC2086 # a list of words
        read -r cost bytes user kernel < <("$here/event_cost" "$type" "$arguments" --buffer 256K $options)
        # shellcheck disable=SC2059
        printf "$format" "$name" $stacks "$cost" "$perf" "$(awk "BEGIN { printf \"%.1f\", $perf / $cost }")" \
            "$(awk -v name="$name.$stacks.user" '$1 == name { print $2 }' <<<"$linux")" \
            "$bytes" "$perf_bytes" "${user%.*}+${kernel%.*}"
    done <<<"$cases"
done

# Real stacks: sonde itself, built with frame pointers, converts a recording in the guest.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sonde=$here/../../build/bin/sonde
"$sonde" record -t all -o "$work/demo.sonde" -- demo 4 >/dev/null 2>&1
"$sonde" record -F 10000 --add "$work/demo.sonde" -o "$work/real.sonde" -- \
    "$sonde" export --to json demo.sonde >/dev/null 2>&1
"$sonde" info --json "$work/real.sonde" | jq -r --argjson bytes "$(wc -c <"$work/real.sonde")" \
    '.events.sample as $samples | "sonde itself: \($samples) samples, each \($bytes / $samples * 10 | round / 10) bytes and \(.overhead_ns / $samples | round) instructions"'
