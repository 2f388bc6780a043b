#!/usr/bin/env bash
# sonde info and script, the command line, every way of handing an input over, and the examples.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

WORKLOADS=$ROOT/build/tests/workloads/x86_64
CALLS=$FIXTURES/calls.sonde
SPLIT=$FIXTURES/split.sonde

setup() {
    sonde record -t all -F 10000 -o "$CALLS" -- "$WORKLOADS/counts" syscalls 100 reads 10 spans 5 \
        processes 2 allocations 10
    sonde record -F 20000 -o "$SPLIT" -- "$WORKLOADS/split" 20
    sonde script "$SPLIT" >split.txt
}

test_info_counts_what_the_dump_holds() {
    sonde export "$CALLS" --to json -o calls.json
    sonde info "$CALLS" --json >info.json
    expect_equal "$(jq -cS '.events | with_entries(select(.value > 0))' info.json)" \
        "$(jq -cS '.events | group_by(.type) | map({(.[0].type): length}) | add' calls.json)"
    expect_equal "$(jq -c '[.lost, .clock, .sampler, .rate_hz]' info.json)" '[0,"instructions","nmi",10000]'
    expect_equal "$(jq .duration_ns info.json)" "$(jq '.sonde | .stop_ns - .start_ns' calls.json)"
    expect_status 0 sonde info "$CALLS"
    expect_match stdout "^syscall +$(jq .events.syscall info.json) +0$"
    expect_match stdout '^ +[0-9]+  /.*/counts$'
}

test_both_forms_hold_the_same() {
    sonde export "$CALLS" --to json -o calls.json
    sonde export calls.json --to json | cmp - calls.json
    sonde script calls.json --json >from_json
    sonde script "$CALLS" --json | cmp - from_json
    expect_equal "$(wc -l <from_json)" "$(jq '.events | length' calls.json)"
    expect_equal "$(sonde info calls.json --json | jq -c 'del(.format)')" \
        "$(sonde info "$CALLS" --json | jq -c 'del(.format)')"
}

test_copied_stacks_survive_the_dump() {
    sonde record --unwind dwarf -F 5000 -o copied.sonde -- "$WORKLOADS/split" 5
    sonde export copied.sonde --to json -o copied.json
    sonde export copied.json --to folded >stacks
    expect_match stacks ';main;one_round;sixty [0-9]+$'
    sonde export copied.sonde --to folded | cmp - stacks
}

test_script_has_perfs_layout() {
    expect_match "$FIXTURES/split.txt" '^split +[0-9]+ \[000\] +0\.[0-9]{6}: +50000 sample: $'
    expect_match "$FIXTURES/split.txt" $'^\t +[0-9a-f]+ sixty\\+0x[0-9a-f]+ \\(/.*/split\\)$'
    expect_equal "$(sonde export "$FIXTURES/split.txt" --to folded)" "$(sonde export "$SPLIT" --to folded)"
    expect_status 0 sonde script "$CALLS" -e syscall,signpost --no-stacks --ns
    expect_equal "$(grep -cE '\.[0-9]{9}: +1 syscall: name=getppid number=110 result=[0-9]+ duration_ns=[0-9]+$' stdout)" 100
    expect_no_match stdout $'^\t|sample:'
}

test_script_adds_lines() {
    sonde script "$SPLIT" --json --lines --function sixty --user >lines
    expect_equal "$(jq -r '.stack[0] | "\(.function) \(.file | split("/")[-1])"' lines | sort -u)" "sixty split.c"
}

test_script_keeps_control_characters_from_the_terminal() {
    printf '{"events":[{"type":"process_exec","executable":"a\\u001b[2J\\nb","pid":1}]}' >odd.json
    { sonde script odd.json && sonde script odd.json --json && sonde info odd.json; } >stdout
    expect_match stdout '^a\\x1b\[2J\\x0ab '
    expect_no_match stdout $'\033'
}

test_an_input_may_be_piped_or_compressed() {
    local program
    for program in gzip xz zstd; do
        $program <"$SPLIT" >packed
        sonde script packed | cmp - "$FIXTURES/split.txt"
    done
    gzip <"$SPLIT" | sonde script - | cmp - "$FIXTURES/split.txt"
    sonde script <(cat "$SPLIT") | cmp - "$FIXTURES/split.txt"
}

test_a_compressed_stream_that_breaks_off_gives_its_start() {
    sonde export "$CALLS" --to json | gzip >whole.gz
    head -c $(($(wc -c <whole.gz) * 3 / 4)) whole.gz >cut.gz
    expect_status 0 sonde info cut.gz --json
    expect_match stderr 'cut short'
    expect_between "$(jq .events.syscall stdout)" 1 1000
}

test_what_is_no_recording_is_named() {
    : >empty
    echo 'Dear diary.' >text
    local case
    for case in 'missing:No such file' 'empty:is empty' 'text:not a recording' '.:a folder' \
        '/dev/null:a device' "$WORKLOADS/split:go after --elf"; do
        expect_status 1 sonde info "${case%%:*}"
        expect_match stderr "^sonde: ${case%%:*}: .*${case#*:}"
    done
}

test_mistakes_in_usage_get_a_hint_and_status_2() {
    local case arguments
    for case in "scrpt:did you mean 'script'" 'info:an argument is missing' "pack a b:unexpected argument 'b'" \
        'info a --jsn:did you mean --json' 'info a -json:did you mean --json' 'info a --json=1:takes no value' \
        'script a --pid:needs a value' "script a --pid 1,x:'x' is not a whole number" \
        "script $SPLIT --event=syscal:did you mean 'syscall'" 'script a --from 2s --until 1s:range is empty' \
        'script a --kernel --user:without either'; do
        read -ra arguments <<<"${case%%:*}"
        expect_status 2 sonde "${arguments[@]}"
        expect_match stderr "${case#*:}"
    done
}

test_help_and_version_need_no_input() {
    expect_status 0 sonde script --help
    expect_match stdout '^Usage: sonde script FILE'
    expect_match stdout '^Examples:'
    expect_status 0 sonde --version
    expect_match stdout '^sonde [0-9]+\.[0-9]+\.[0-9]+$'
}

test_a_reader_that_leaves_is_no_error_but_a_full_disk_is() {
    sonde script "$CALLS" --json 2>stderr | true
    expect_equal "$(cat stderr)" ""
    local status=0
    sonde script "$CALLS" >/dev/full 2>stderr || status=$?
    expect_equal $status 1
    expect_match stderr 'No space left'
}

test_the_examples_agree_with_the_report() {
    local examples=$ROOT/toolchain/examples samples
    samples=$(sonde report "$SPLIT" --json | jq '.functions[] | select(.name == "sixty").total')
    expect_between "$samples" 200 280
    cc -Wall -Wextra -Werror -I "$ROOT/toolchain/libsonde/include" "$examples/callers.c" \
        "$ROOT/build/lib/libsonde.a" -lm -o callers
    expect_equal "$(./callers "$SPLIT" sixty)" "$samples one_round"
    expect_equal "$(sonde script "$SPLIT" --json --event sample | jq -nr --arg name sixty -f "$examples/callers.jq")" \
        "$samples one_round"
}

test_the_library_compares_recordings() {
    printf 'main;a 1000\nmain;b 1000\n' >old.folded
    printf 'main;a 2500\nmain;b 1010\n' >new.folded
    cc -Wall -Wextra -Werror -I "$ROOT/toolchain/libsonde/include" "$ROOT/toolchain/examples/growth.c" \
        "$ROOT/build/lib/libsonde.a" -lm -o growth
    expect_equal "$(./growth old.folded new.folded)" '+1,500 a'
}

test_the_library_exports_its_header_and_never_prints_or_exits() {
    local library=$ROOT/build/lib/libsonde.a
    nm -g --defined-only "$library" | awk 'NF == 3 { print $3 }' >defined
    expect_match defined '^sonde_profile_open$'
    # Each name is declared, or this does not compile; and no other function is.
    { echo '#include <libsonde.h>' && sed 's/.*/char size_of_&[sizeof \&&];/' defined; } >all.c
    gcc -c -aux-info declared -I "$ROOT/toolchain/libsonde/include" all.c
    expect_equal "$(grep ' extern ' declared | grep -o 'sonde_[a-z_]* (' | grep -v _visitor | tr -d ' (' | grep -vxFf defined)" ""
    nm -u "$library" >needed
    expect_no_match needed ' (_?exit|printf|puts|perror|stdout|stderr|system|popen)$'
    echo '#include <libsonde.h>' | c++ -Wall -Werror -fsyntax-only -I "$ROOT/toolchain/libsonde/include" -x c++ -
}

test_the_three_public_headers_can_be_included_together() {
    printf '#include <%s.h>\n' sonde profiling libsonde >all.c
    cc -Wall -Wextra -Werror -fsyntax-only -DSONDE_TIER=SONDE_TIER_FULL -I "$ROOT/kernel/sonde" \
        -I "$ROOT/toolchain/libsonde/include" -idirafter "$ROOT/libc/include" all.c
}

run_tests
