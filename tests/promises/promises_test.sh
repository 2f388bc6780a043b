#!/usr/bin/env bash
# What version 0.1 wrote, and what was written against it, goes on working. Never remake these files.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

KEPT=$ROOT/tests/promises/recordings
BUILT=$ROOT/build/tests/promises
export LC_ALL=C

# answers FILE LISTING...: its figures, its report and the stacks of each of its types of event.
# Only stacks that reach main count: a listing cannot mend those through the C library's own code.
answers() {
    local file=$1 type symbols=()
    for listing in "${@:2}"; do symbols+=(--elf "$KEPT/$listing"); done
    sonde info "$file" --json >info.json
    jq -c '{word_size, duration_ns, run_ns, lost}' info.json
    sonde report "$file" "${symbols[@]}" --json | jq -r '.functions[] | "\(.name) \(.self) \(.total)"' | sort
    for type in $(jq -r '.events | to_entries[] | select(.value > 0).key' info.json | sort); do
        echo "== $type $(jq ".events.$type" info.json)"
        [[ $type == @(mmap|process_*|thread_*) ]] ||
            sonde export "$file" "${symbols[@]}" --to folded --event "$type" |
            sed -n -E '/;(kernel_)?main[ ;_]/p' | sort
    done
}

test_64_bit_recordings_read_as_they_did() {
    for file in 64.sonde 64.json; do
        answers "$KEPT/$file" kernel64.nm program.nm >found
        diff "$KEPT/64.expected" found
    done
}

test_32_bit_recordings_read_as_they_did() {
    for file in 32.sonde 32.json.gz; do
        answers "$KEPT/$file" kernel32.nm >found
        diff "$KEPT/32.expected" found
    done
}

test_a_newer_format_is_refused_with_both_versions() {
    local known
    known=$(sed -n 's/^#define SONDE_FORMAT_VERSION //p' "$ROOT/kernel/sonde/format.h")
    sed -z 's/SONDE\r\n\x01/SONDE\r\n\x63/g' "$KEPT/64.sonde" >newer.sonde
    jq '.sonde.version = 99' "$KEPT/64.json" >newer.json
    for file in newer.sonde newer.json; do
        expect_status 1 sonde report $file
        expect_match stderr "version 99\\b.* version $known\\b"
    done
}

# counts FILE TYPE...
counts() {
    sonde info "$1" --json | jq -c '[.events[$ARGS.positional[]], .lost]' --args "${@:2}"
}

test_the_old_port_records() {
    "$BUILT/port" >log
    expect_equal "$(counts log sample syscall kmalloc kfree signpost page_fault mmap)" '[2,1,1,1,1,1,1,0]'
    expect_equal "$(sonde export log --to folded | sed 's/;.* / /')" 'old 2'
}

test_the_old_program_runs() {
    expect_status 0 sonde record -t malloc -t free -t signpost -o new.sonde -- "$BUILT/program"
    expect_equal "$(counts new.sonde malloc free signpost)" '[3,1,5,0]'
}

run_tests
