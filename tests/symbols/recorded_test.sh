#!/usr/bin/env bash
# Stacks, names and lines of real recordings, against known call graphs and against elfutils.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAMS=$ROOT/tests/symbols/programs
GCC=x86_64-linux-gnu-gcc
CLANG="clang --target=x86_64-linux-gnu"

# Every stack that shapes.c can have beneath main. A tail call leaves its caller out.
SHAPES='^main(;last_words(;never_returns)?|;shapes(;('
SHAPES+='leaves(;(tiny|busy|buffer)_leaf)?|tail_caller(;(before|after)_tail_call)?|after_tail_call'
SHAPES+='|early_exit(;slow_path)?|even(;odd(;even)?)?|growing_frame(;fill)?'
SHAPES+='|through_pointer(;pointed_at)?|variadic(;take)?))?)?$'

# user_stacks RECORDING: "STACK COUNT" for user code, without compilers' suffixes.
user_stacks() {
    sonde report "$1" --by stack --user --json |
        jq -r '.stacks[] | "\(.stack | reverse | join(";")) \(.total)"' |
        sed -E 's/\.(constprop|isra|part)\.[0-9]+//g'
}

broken_stacks() {
    sonde report "$1" --user --json | jq .trust.broken
}

# check_shapes COMPILER FLAGS RECORD_OPTION...: of the samples in its own code, 99.9% are exact.
check_shapes() {
    local compiler=$1 flags=$2 own
    shift 2
    # shellcheck disable=SC2086 # lists of words
    $compiler $flags -static -DENTRY=shapes "$PROGRAMS"/shapes{,_main}.c -o app
    sonde record -F 100000 -o app.sonde "$@" -- ./app "${ROUNDS:-150000}"
    own=$(grep -oE '[a-z_]+' <<<"$SHAPES" | paste -sd '|')
    user_stacks app.sonde | awk -v own="(^|;)($own|tiny_leaf|busy_leaf|buffer_leaf|before_tail_call)\$" -v shapes="$SHAPES" '
        $1 !~ own { next }
        { all += $2; stack = $1 }
        sub(/^(_start;__libc_start_main;)?__libc_start_call_main;/, "", stack) && stack ~ shapes {
            exact += $2
            next
        }
        { print "wrong:", $0 }
        END { print exact, "of", all; exit !(all >= 2000 && exact >= 0.999 * all) }'
}

test_frame_pointers_with_gcc() {
    for level in -O0 -O2 -Os; do check_shapes $GCC "$level -fno-omit-frame-pointer"; done
}

test_frame_pointers_with_clang() {
    for level in -O0 -O2 -Os; do check_shapes "$CLANG" "$level -fno-omit-frame-pointer"; done
}

test_dwarf_without_frame_pointers() {
    check_shapes $GCC "-O2 -fomit-frame-pointer" --unwind dwarf
    check_shapes "$CLANG" "-Os -fomit-frame-pointer" --unwind dwarf
}

run_tests
