#!/bin/sh
# Seeds for the unwinders: one small program for each CPU, and a library for its PLT's expression.
set -eu
shapes=$(dirname "$0")/../symbols/programs/shapes.c
for target in x86_64-elf i386-elf riscv32 riscv64 aarch64-elf thumbv7m-none-eabi; do
    for frames in omit no-omit; do
        seed=$1/$target-$frames
        clang --target=$target -O2 -g -f$frames-frame-pointer -DENTRY=_start -c "$shapes" -o "$seed.o" \
            -Wno-unused-command-line-argument -mno-relax
        ld.lld --nmagic "$seed.o" -o "$seed"
        rm "$seed.o"
    done
done
echo 'int puts(const char *); int main(void) { return puts("") + 1; }' |
    x86_64-linux-gnu-gcc -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,max-page-size=16 \
        -x c - -o "$1/library"
