#!/usr/bin/env bash
# The Rust example builds, passes its self-check, and shows its known split and leak.
# shellcheck source=tests/ports/lib.sh
source "$(dirname "$0")/../ports/lib.sh"

test_the_rust_kernel() {
    "$ROOT/meta/ports/rust/build.sh" "$ROOT/build/dist"
    expect_status 0 sonde record --elf kernel.elf --timeout 100 -- qemu-system-x86_64 -nic none -kernel kernel.elf </dev/null
    expect_match stdout 'passes its self-check'
    sonde export kernel.sonde --to folded >stacks
    expect_share stacks 'kernel;_start;kernel_main;kernel::parse' 70
    expect_share stacks 'kernel;_start;kernel_main;kernel::checksum' 30
    sonde export kernel.sonde --to folded --weight live >leaks
    expect_match leaks 'kernel::remember_\[k\] 640$'
}

run_tests
