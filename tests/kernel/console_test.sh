#!/usr/bin/env bash
# The kernel under plain QEMU, with its default CPU and firmware: the console, and failed boots.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# start_qemu ARCH [OPTION]...: the console is typed at through descriptor 3, and shown in ./screen.
start_qemu() {
    local arch=$1 board=q35
    shift
    [ "$arch" = x86_64 ] || board=virt
    mkfifo keyboard
    : >screen
    timeout 60 "qemu-system-$arch" -machine $board -nodefaults -nic none -display none \
        -serial stdio -kernel "$ROOT/build/share/sonde/$arch/kernel.elf" "$@" <keyboard >screen &
    qemu=$!
    trap 'kill "$qemu" 2>/dev/null || true' EXIT
    exec 3>keyboard
}

wait_for() {
    until grep -aEq -- "$1" screen; do
        kill -0 "$qemu" || fail "QEMU ended without /$1/: $(cat screen)"
        sleep 0.05
    done
}

check_console() {
    cp "$ROOT/build/tests/kernel/$1/console" .
    echo console | busybox cpio -o -H newc >initrd
    start_qemu "$1" -smp 3 -initrd initrd -append init=/console
    wait_for 'ready on 3'
    printf 'one\rtwx\177o\rwrong\025thr\303\251\177ee\r' >&3
    wait_for 'read \[three]'
    printf 'dropped\003' >&3
    wait_for 'dropped\^Cinterrupted'
    printf 'four\r\004' >&3
    wait "$qemu"
    expect_equal "$(grep -ao 'read \[[a-z]*]' screen | xargs)" \
        'read [one] read [two] read [three] read [four]'
}

check_panic() {
    start_qemu "$1" -smp 2
    wait_for 'called from'
    expect_match screen '^kernel panic: cannot run /bin/init: error 2, at pc 0x'
    local pc
    pc=$(grep -ao 'at pc 0x[0-9a-f]*' screen | cut -d' ' -f3)
    eu-addr2line -f -e "$ROOT/build/share/sonde/$1/kernel.elf" "$(printf '%#x' $((pc - 1)))" >where
    expect_match where process_run_init
}

test_console_on_x86_64() { check_console x86_64; }
test_console_on_riscv64() { check_console riscv64; }
test_panic_on_x86_64() { check_panic x86_64; }
test_panic_on_riscv64() { check_panic riscv64; }

test_a_bad_initrd_is_named() {
    seq 1000 >initrd
    start_qemu x86_64 -initrd initrd
    wait_for '^kernel panic: the initrd is not a newc cpio archive at byte 0'
}

run_tests
