#!/usr/bin/env bash
# Providers in programs and in the kernel: their selection, their fields, and the environment.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"

EMIT=$ROOT/build/tests/providers/$ARCH/emit
EVERY='Always Failed Sent Stored Both High'
SELECTIONS="MyApp $EVERY
MyApp:0xFFFFFFFFFFFFFFFF:5 $EVERY
MyApp:0xFF:5 Always Failed Sent Stored Both
MyApp:0x1:5 Always Failed Sent Both
MyApp:2:5 Always Stored Both
MyApp:0x3:4 Always Failed Sent Stored
MyApp:0x1:3 Always Failed
MyApp:0x1:1 Always
MyApp::1 Always High
MyApp:*:0 Always
MyApp:0:5 Always
MyApp:0x8000000000000000 Always High
MyApp:1:2,MyApp:2:4 Always Failed Stored
MyApp2:1:3 Other
MyApp2:1:2,MyApp:4 Always
My*:1:3 Always Failed Other
My
myapp"

# events RECORDING: the names of its providers' events, on one line.
events() {
    jq -r '[.events[] | select(.type == "provider") | .definition | split("/")[1] | split(":")[0]] |
        join(" ")' "$1"
}

test_keywords_and_levels_select_exactly_their_events() {
    local selection expected number=0
    while read -r selection _; do
        echo "profile -q --provider '$selection' -o $((number++)).json emit"
    done <<<"$SELECTIONS" | boot --add "$EMIT"
    number=0
    while read -r selection expected; do
        expect_equal "$selection: $(events $number.json)" "$selection: $expected"
        number=$((number + 1))
    done <<<"$SELECTIONS"
}

expect_typed_fields() {
    expect_true "$1" '[of("provider")[].fields] == [{count: 7, change: -3, address: 48879, ok: true,
        ratio: 4598175219545276416, first: "café", none: "", last: "\"end\""}]'
}

test_fields_keep_their_types_with_every_compiler_and_library() {
    local strict=(-Wall -Wextra -Werror -pedantic -Iinclude "$ROOT/tests/providers/programs/emit.c")
    mkdir include
    cp "$ROOT/libc/include/profiling.h" include
    gcc -std=gnu99 "${strict[@]}" -o with-glibc
    musl-gcc -static "${strict[@]}" -o with-musl
    clang++ -fsyntax-only -x c++ "${strict[@]}"
    g++ -fsyntax-only -x c++ "${strict[@]}"
    ./with-glibc types
    boot --add "$EMIT" --add with-glibc --add with-musl <<'EOF'
profile -q --provider Types -o ours.json emit types
profile -q --provider Types -o glibc.json with-glibc types
profile -q --provider Types -o musl.json with-musl types
profile -q --provider Types,Kernel-Scheduler:0 -o odd.json emit odd
EOF
    for recording in ours glibc musl; do expect_typed_fields $recording.json; done
    expect_true odd.json 'of("provider") | length == 2 and
        .[0].fields.last == "a" * 509 + "..." and (.[1].definition // "") == ""'
    sonde report --providers ours.json >shown
    expect_match shown '^change +signed +-3 '
    expect_match shown '^ratio +real +0.25 '
}

test_an_event_that_is_off_makes_no_syscall() {
    record -a -F 100000 --provider MyApp:2,MyApp2:1:2 -o off.sonde -- "$EMIT" off
    folded off.sonde >stacks
    expect_between "$(total '^emit;.*;(malloc|free)' <stacks)" 3 100
    expect_equal "$(total '^emit;.*sonde_call' <stacks)" 0
    record -F 100000 --provider MyApp -o on.sonde -- "$EMIT" off
    expect_equal "$(count on.sonde provider)" 1000
    expect_between "$(folded on.sonde | total 'sonde_call')" 10 1000
}

test_a_selection_follows_children_and_changes_while_it_runs() {
    boot --add "$EMIT" <<'EOF'
profile -q --provider MyApp -o both.json emit child
profile -q --provider MyApp --no-children -o parent.json emit child
SONDE_ENABLE=1 SONDE_CONFIG=MyApp2 SONDE_OUTPUT=outer.json profile -q --provider MyApp:2:4 -o inner.json emit
emit late
profile -q -t provider -o named.json emit
profile -q -t all -o all.json emit
EOF
    expect_true both.json '[of("provider")[].fields.size] == [1, 2, 3]'
    expect_true parent.json '[of("provider")[].fields.size] == [1, 3]'
    expect_true emit_*.profile '[of("provider")[].fields.size] == [2, 4]'
    expect_equal "$(events outer.json), $(events inner.json)" 'Other, Always Stored'
    # A tick of the scheduler may come anywhere.
    expect_match <(events named.json | sed 's/ Continue//g') "$EVERY Other"
    expect_equal "$(events all.json)" ""
}

test_the_kernels_providers_tell_of_its_work_and_hide_its_addresses() {
    boot --add "$EMIT" <<'EOF'
profile -q --provider 'Kernel-*' -o root.json sh -c 'emit child; cat /dev/null /missing' 2>/dev/null
runas 1000 profile -q --provider Kernel-Memory:2 -o user.json emit
EOF
    events root.json >names
    for name in Switch Wake Exit Map PageIn CopyOnWrite Open Close Write; do
        expect_match names "\\b$name\\b"
    done
    expect_true root.json '[of("provider")[].fields | select(.path == "/missing").result] == [-2]'
    expect_true root.json '[of("provider")[].fields.page // empty] | min > 1e19'
    expect_true user.json '[of("provider")[].fields.page // empty] | unique == [3735929054]'
}

test_the_environment_records_any_program() {
    boot --add "$EMIT" <<'EOF'
SONDE_ENABLE=1 SONDE_CONFIG=MyApp:0xFF:5,Kernel-Scheduler:0x1:4 emit crash 2>/dev/null
SONDE_ENABLE=1 SONDE_OUTPUT=run-{pid}.sonde SONDE_BUFFER_MB=1 sh -c 'split 10; split 10' >/dev/null
SONDE_ENABLE=0 emit
EOF
    local files=(*)
    expect_equal "${#files[@]}" 2
    expect_equal "$(events emit_*.profile)" 'Always Failed Sent Stored Both Exit'
    expect_true emit_*.profile 'of("process_exit")[0].status > 128'
    expect_equal "$(head -c 6 run-[0-9]*.sonde | tail -c 5)" SONDE
    expect_between "$(folded run-*.sonde | total one_round)" 16 24
}

test_a_malformed_setting_is_pointed_at() {
    expect_transcript --add "$EMIT" <<'EOF'
$ export SONDE_ENABLE=1
$ SONDE_CONFIG=MyApp:0xZZ:5 emit
sonde: SONDE_CONFIG: '0xZZ' at column 7: keywords are hexadecimal, *; emit is not recorded
$ SONDE_CONFIG=A:1:2,B:1:6 emit
sonde: SONDE_CONFIG: '6' at column 11: a level is from 0 to 5; *
$ SONDE_CONFIG=A,,B emit
sonde: SONDE_CONFIG: '' at column 3: a provider's name is missing; *
$ SONDE_CONFIG=A:1:2:B emit
sonde: SONDE_CONFIG: 'B' at column 7: nothing follows the level; *
$ SONDE_CONFIG=A:10000000000000000 emit
sonde: SONDE_CONFIG: '10000000000000000' at column 3: keywords have 64 bits at most; *
$ SONDE_BUFFER_MB=4x emit
sonde: SONDE_BUFFER_MB: '4x' is not a number from 1 to 1024; *
$ SONDE_OUTPUT=a{pad}b emit
sonde: SONDE_OUTPUT: '{pad}' at column 2: only {pid} is replaced; *
$ SONDE_OUTPUT=/missing/a emit
sonde: SONDE_OUTPUT: cannot write /missing/a; *
$ SONDE_ENABLE=yes emit
sonde: SONDE_ENABLE: 'yes' is not 0 or 1; *
$ export SONDE_ENABLE=0
$ profile --provider 'My App' emit
profile: --provider: 'My App' at column 1: a name has letters, *
EOF
    expect_status 2 record --provider A:1:x -- "$EMIT"
    expect_match stderr "'x' at column 5"
}

run_tests
