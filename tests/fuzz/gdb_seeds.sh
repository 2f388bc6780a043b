#!/bin/sh
# usage: gdb_seeds.sh DIR. The seeds are a real stub's replies.
set -eu
seeds=$1
seed() {
    name=$1
    shift
    # shellcheck disable=SC2016 # the dollar signs begin packets
    { printf '$qfThreadInfo#bb+$g#67+$m0,20#2b+' && sleep 0.5 && printf '$k#6b'; } |
        timeout 20 "$@" -display none -nodefaults -nic none -S -gdb stdio >"$seeds/$name" 2>/dev/null
}
seed x86_64 qemu-system-x86_64
seed riscv64 qemu-system-riscv64 -M virt -smp 2
printf '%s' "\$0* #7a" >"$seeds/repeat"
