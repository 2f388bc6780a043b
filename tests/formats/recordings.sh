# shellcheck shell=bash
# The recordings that the tests of exports share. Source it after tests/lib.sh.

WORKLOADS=$ROOT/build/tests/workloads/x86_64
# Written by hand: a probe, a provider's event, spans that overlap, and a pid that is used again.
export RARE_EVENTS=$ROOT/tests/formats/rare_events.json

# busy.sonde: several processes and threads, with every common type of event.
record_busy() {
    sonde record -o busy.sonde -F 5000 -t sample -t syscall -t context_switch -t page_fault \
        -t malloc -t free -t kmalloc -t kfree -t filesystem \
        --add "$WORKLOADS/split" --add "$WORKLOADS/counts" -- "$ROOT/build/share/sonde/x86_64/bin/sh" -c \
        'split 40; counts syscalls 3000 faults 200 switches 10 allocations 100 reads 20 spans 12 2; split 10'
}

# odd.sonde: a program and functions whose names would break a careless writer.
record_odd() {
    local program=$'#a;b "c"\n\xff'
    objcopy --strip-debug --remove-section .note.gnu.build-id --redefine-sym 'sixty=say "hi"; \bye' \
        --redefine-sym $'thirty=two\nlines 5' --redefine-sym $'ten=bad\xff\xfeé' \
        "$WORKLOADS/split" "$program"
    sonde record -o odd.sonde -F 5000 -- "./$program" 20
}

# folded FILE [OPTION]...
folded() {
    sonde export --to folded "$@"
}

# Adds up equal stacks of folded lines, and sorts them as sonde does.
merge_stacks() {
    LC_ALL=C awk '{ count = $NF; sub(/ [^ ]*$/, ""); sums[$0] += count }
        END { for (stack in sums) if (sums[stack]) printf "%s %.0f\n", stack, sums[stack] }' |
        LC_ALL=C sort
}

total() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}
