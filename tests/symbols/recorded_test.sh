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

# sum_stacks RECORDING REGEX: how many user samples have a stack that matches.
sum_stacks() {
    user_stacks "$1" | awk -v pattern="$2" '$1 ~ pattern { sum += $2 } END { print sum + 0 }'
}

test_riscv64_leaves() {
    check_shapes riscv64-linux-gnu-gcc "-O0 -fno-omit-frame-pointer" --arch riscv64
    check_shapes riscv64-linux-gnu-gcc "-O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls -g" \
        --arch riscv64
}

test_dwarf_through_the_c_library() {
    $GCC -O2 "$PROGRAMS/through_libc.c" -o app
    sonde record -F 50000 --unwind dwarf -o app.sonde -- ./app >/dev/null
    # A stack cannot be copied while its next page is faulted in, nor followed through all of the loader.
    sonde script app.sonde --json --event sample | { grep -F '"broken"' || true; } >broken
    expect_between "$(jq -c '.stack | map(select(.object != "[kernel]").address)' broken | sort -u | wc -l)" 0 2
    expect_equal "$(grep -cvE '"object":"ld-linux|"function":"trap_page_fault"' broken || true)" 0
    local start='^_start;__libc_start_main;[^;]*;main;'
    for part in sorting allocating printing signalling; do
        expect_between "$(sum_stacks app.sonde "$start$part;")" 100 10000
    done
    expect_equal "$(sum_stacks app.sonde "${start}sorting;qsort[^;]*;.*;compare\$")" \
        "$(sum_stacks app.sonde 'compare$')"
    expect_equal "$(sum_stacks app.sonde "(${start}signalling;raise;.*;handler|^[^;]*;[^;]*;threaded);spin\$")" \
        "$(sum_stacks app.sonde 'spin$')"
    # Only the dynamic loader and the thread begin anywhere else.
    expect_between "$(user_stacks app.sonde | awk '$1 !~ /^_start|threaded|_dl_/ { sum += $2 } END { print sum + 0 }')" 0 2
}

test_a_walk_through_the_c_library_is_broken_and_invents_nothing() {
    $GCC -O2 -fno-omit-frame-pointer "$PROGRAMS/through_libc.c" -o app
    sonde record -F 50000 -o app.sonde -- ./app >/dev/null
    expect_between "$(broken_stacks app.sonde)" "$(sum_stacks app.sonde 'compare$')" 10000
    expect_equal "$(sum_stacks app.sonde '(main|sorting);compare|main;(qsort|malloc|free|printf|spin)')" 0
    sonde report app.sonde >answer
    expect_match answer '[-]-unwind dwarf'
}

test_start_up_code_without_names_ends_a_whole_stack() {
    mkdir lib
    x86_64-linux-gnu-objcopy -R .note.gnu.build-id -R .gnu_debuglink "$($GCC -print-file-name=libc.so.6)" lib/libc.so.6
    cat >app.c <<'END'
#include <pthread.h>
void *spin(void *unused) { for (volatile int i = 0; i < 1000000; i++); return unused; }
int main(void) { pthread_t t; spin(0); pthread_create(&t, 0, spin, 0); return pthread_join(t, 0); }
END
    $GCC app.c -Wl,-rpath,"$PWD/lib" -o app
    sonde record -F 20000 -o app.sonde -- ./app
    expect_between "$(sum_stacks app.sonde '^libc.so.6[+][^;]*;spin$')" 50 1000
    expect_equal "$(sonde report app.sonde --function spin --json | jq .trust.broken)" 0
}

# The code that ends a signal's handler ends in a syscall, so that call's pc lies beyond it.
test_rt_sigreturn_belongs_to_the_function_that_calls_it() {
    cat >app.c <<'END'
#include <signal.h>
static void handler(int number) {}
int main(void) { signal(SIGUSR1, handler); for (int i = 0; i < 200; i++) raise(SIGUSR1); }
END
    musl-gcc -static app.c -o with_musl
    for unwind in fp dwarf; do
        sonde record -t syscall -t sample -F 100000 --unwind $unwind -o app.sonde -- ./with_musl
        sonde export app.sonde --to folded --event syscall >calls
        expect_match calls '^with_musl;__restore_rt 200$'
        sonde export app.sonde --to folded >samples
        expect_match samples '^with_musl;__restore_rt;.*sys_rt_sigreturn'
    done
    $GCC -static app.c -o with_glibc
    sonde record -t syscall --unwind dwarf -o app.sonde -- ./with_glibc
    sonde export app.sonde --to folded --event syscall >calls
    expect_match calls ';main;raise;.*;__restore_rt 200$'
}

# On riscv64, a signal handler returns through a page that is in no file.
test_kernel_stacks_are_whole() {
    for arch in x86_64 riscv64; do
        sonde record --arch $arch -a -F 50000 -t all -o app.sonde -- \
            "$ROOT/build/tests/workloads/$arch/counts" faults 300 syscalls 300 switches 100 processes 5
        for type in sample syscall page_fault context_switch kmalloc; do
            sonde report app.sonde --event $type --json >answer
            expect_equal "$type $(jq '.trust | .events > 0 and .unresolved <= 1 and .broken <= .events / 500' answer)" "$type true"
        done
    done
}

test_a_recording_reads_after_a_rebuild() {
    for compiler in "$GCC" musl-gcc; do
        $compiler -O2 -static -DENTRY=old_name "$PROGRAMS"/shapes{,_main}.c -o app
        sonde record -F 20000 -o app.sonde -- ./app 20000
        $compiler -O1 -static -DENTRY=new_name "$PROGRAMS"/shapes{,_main}.c -o app
        expect_status 0 sonde report app.sonde
        expect_match stdout old_name
        XDG_CACHE_HOME=$PWD/empty expect_status 0 sonde report app.sonde
        expect_match stderr "Refused $PWD/app"
        expect_no_match stdout '_name'
    done
    sonde report app.sonde >expected
    sonde pack app.sonde
    XDG_CACHE_HOME=$PWD/empty sonde report app.sonde.pack | diff expected -
}

test_a_file_patched_after_linking_takes_the_place_of_the_cached_one() {
    $GCC -O2 -static -DENTRY=old_name "$PROGRAMS"/shapes{,_main}.c -o app
    XDG_CACHE_HOME=$PWD/cache sonde record -o app.sonde -- ./app 1
    sed -i s/old_name/new_name/g app
    XDG_CACHE_HOME=$PWD/cache sonde record -o app.sonde -- ./app 1
    cmp app "cache/sonde/binaries/$(readelf -n app | sed -n 's/.*Build ID: //p')"
}

test_a_pack_holds_a_library_that_only_a_branch_trace_passes_through() {
    echo 'int in_library(void) { return 0; }' >library.c
    echo 'int in_library(void); int main(void) { return in_library(); }' >app.c
    $GCC -shared -fPIC -nostdlib library.c -o libsmall.so
    $GCC app.c -L. -lsmall -Wl,-rpath,"$PWD",-z,now -o app
    sonde record --branches pt:main -o app.sonde -- ./app
    sonde pack app.sonde
    rm libsmall.so
    XDG_CACHE_HOME=$PWD/empty sonde report --branches app.sonde.pack >answer
    expect_match answer ' in_library$'
}

run_tests
