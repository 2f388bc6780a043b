#!/bin/sh
# Seeds for the DWARF reader: a small module with inlined calls, from each compiler and version.
set -eu
root=$(dirname "$0")/../..
for compiler in x86_64-linux-gnu-gcc riscv64-linux-gnu-gcc clang; do
    for version in 4 5; do
        $compiler -O2 -gdwarf-$version -I"$root/toolchain/libsonde" -I"$root/toolchain/libsonde/include" \
            -c "$root/toolchain/libsonde/base/bytes.c" -o "$1/$compiler-$version"
    done
done
