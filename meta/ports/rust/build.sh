#!/bin/sh
# Builds kernel.elf in the present folder.
# usage: build.sh [FOLDER_OF_SONDE_C]
here=$(dirname "$0")
exec rustc --edition 2021 -g -O -C panic=abort -C force-frame-pointers=yes -C no-redzone=yes \
    -C relocation-model=static -C link-arg="${1:-.}/sonde.c" -C link-arg="-T$here/../kernel.ld" \
    -C link-args='-DSONDE_MAX_CPUS=1 -Os -g -ffreestanding -fno-pie -fno-stack-protector -fno-omit-frame-pointer' \
    -C link-args='-mno-red-zone -nostdlib -static -fuse-ld=bfd -Wl,--defsym=CODE=0x100000,--defsym=DATA=0x200000' \
    "$here/kernel.rs" -o kernel.elf
