#!/usr/bin/env bash
# -t malloc,free on the allocators of glibc and musl, against a program whose blocks are known.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

FLAGS=(-O1 -fno-builtin -fno-omit-frame-pointer -w)

setup() {
    cat >heap.c <<'END'
#include <stdint.h>
#include <stdlib.h>
void *volatile kept;
#define USER(name, body) __attribute__((noinline)) void name(void) { body; kept = 0; }
USER(by_malloc, kept = malloc(1000))
USER(by_calloc, kept = calloc(7, 100))
USER(by_realloc, kept = realloc(realloc(realloc(0, 10), 300000), 50))
USER(by_alignment, void *block; posix_memalign(&block, 64, 30); kept = aligned_alloc(64, 128))
USER(by_failure, kept = realloc(malloc(9), SIZE_MAX / 2); kept = malloc(SIZE_MAX / 2))
USER(by_freeing, free(malloc(77)); free(0))
int main(void)
{
    for (int i = 0; i < 10; i++)
        by_malloc(), by_calloc(), by_realloc(), by_alignment(), by_failure(), by_freeing();
}
END
    cat >new.cpp <<'END'
#include <new>
struct alignas(64) wide { char bytes[192]; };
void *volatile kept;
#define USER(name, body) extern "C" __attribute__((noinline)) void name() { body; kept = 0; }
USER(by_failure, try { kept = operator new(-1UL / 2); } catch (std::bad_alloc &) {})
USER(by_new, kept = new long)
USER(by_array, kept = new char[500])
USER(by_alignment, kept = new wide)
USER(by_deleting, delete (long *)(kept = new long))
int main()
{
    for (int i = 0; i < 10; i++)
        by_failure(), by_new(), by_array(), by_alignment(), by_deleting();
}
END
}

# sums RECORDING WEIGHT: for each function that main calls, its part of that weight.
sums() {
    sonde export "$1" --to folded --event malloc --weight "$2" |
        sed -nE 's/.*;main;by_([a-z]+)[; ](.* )?([0-9]+)$/\1 \3/p' |
        awk '{ sum[$1] += $2 } END { for (name in sum) if (sum[name]) print name "=" sum[name] }' |
        sort | xargs
}

expect_c_heap() {
    expect_equal "$(sums "$1" live)" 'alignment=1580 calloc=7000 failure=90 malloc=10000 realloc=500'
    expect_equal "$(sonde info "$1" --json | jq -c '[.events.malloc, .lost]')" '[90,0]'
    expect_equal "$(sonde export "$1" --to folded --event free |
        awk '/;main;/ { sum += $NF } END { print sum }')" 30
}

# check_c ARCH COMPILER [FLAG]...
check_c() {
    "${@:2}" "${FLAGS[@]}" "$FIXTURES/heap.c" -o heap
    expect_status 0 sonde record --arch "$1" -t malloc,free -o heap.sonde -- ./heap
    expect_c_heap heap.sonde
}

test_glibc() { check_c x86_64 gcc; }
test_static_glibc() { check_c x86_64 gcc -static; }
test_musl() { check_c x86_64 musl-gcc; }
test_static_musl() { check_c x86_64 musl-gcc -static; }
test_glibc_on_riscv64() { check_c riscv64 riscv64-linux-gnu-gcc; }

test_a_child_is_seen() {
    gcc "${FLAGS[@]}" -static "$FIXTURES/heap.c" -o heap
    expect_status 0 sonde boot --add heap --out . -c 'profile -t malloc,free -o heap.sonde sh -c heap'
    expect_equal "$(sums heap.sonde live)" 'alignment=1580 calloc=7000 failure=90 malloc=10000 realloc=500'
}

test_new_is_charged_to_its_caller() {
    local linking
    g++ -std=c++17 "${FLAGS[@]}" -c "$FIXTURES/new.cpp"
    for linking in -pie -static; do
        g++ "$linking" new.o -o new
        expect_status 0 sonde record -t malloc,free -o new.sonde -- ./new
        expect_equal "$(sums new.sonde live)" 'alignment=1920 array=5000 new=80'
    done
}

test_an_allocator_that_cannot_be_seen_is_refused() {
    gcc "${FLAGS[@]}" -static -s "$FIXTURES/heap.c" -o heap
    expect_status 125 sonde record -t malloc,free -- ./heap
    expect_match stderr 'cannot see the allocations of .*heap: it is stripped'
    expect_status 0 sonde record -t all -- ./heap
    expect_match stderr 'cannot see the allocations'
}

run_tests
