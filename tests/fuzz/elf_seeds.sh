#!/bin/sh
# Seeds for the ELF reader: small programs, libraries and modules, and their listings.
set -eu
shapes=$(dirname "$0")/../symbols/programs/shapes.c
small="-O2 -DENTRY=main -nostdlib -Wl,-e,main,--build-id,-z,noseparate-code,-z,max-page-size=16"
# shellcheck disable=SC2086 # a list of words
{
    x86_64-linux-gnu-gcc $small -static "$shapes" -o "$1/static"
    x86_64-linux-gnu-gcc $small -m32 -static "$shapes" -o "$1/i386"
    echo 'int puts(const char *); int main(void) { return puts(""); }' |
        x86_64-linux-gnu-gcc $small -shared -fPIC -x c - -o "$1/shared"
}
x86_64-linux-gnu-gcc -O2 -DENTRY=main -c "$shapes" -o "$1/module"
nm -n "$1/static" >"$1/listing"
nm -S "$1/i386" >"$1/listing_with_sizes"
