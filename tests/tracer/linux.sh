# shellcheck shell=bash
# Boots Debian's Linux with linux_init.c as its only program. It needs ROOT, and works in the
# current folder.

prepare_linux() {
    cp "$ROOT/build/tests/tracer/linux_init" init
    echo init | busybox cpio -o -H newc >initrd
    LINUX=(qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -m 256 -serial stdio
        -kernel "$("$ROOT/meta/linux-image")" -initrd "$PWD/initrd")
    LINUX_ARGUMENTS='console=ttyS0 quiet panic=-1'
    timeout 600 "${LINUX[@]}" -debugcon file:kallsyms -append "$LINUX_ARGUMENTS nokaslr" </dev/null >console
}
