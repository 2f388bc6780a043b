#!/usr/bin/env bash
# usage: trace_seeds.sh DIR
# One run through the same code in each format: at 8, a jne that is taken, a nop, and a ret to 8.
code='\x08\x75\x01\x90\x90\xc3\x90\x90\x90'
words() {
    printf '\\x%02x\\0\\0\\0\\0\\0\\0\\0' "$@"
}
printf '%b' "$code" "$(words 0 8 0 8 11 0 12 8 0 8 0 0)" >"$1/bts"
printf '%b' "$code" '\x02\x82'{,,,,,,,} '\x02\x23\x99\x01\x31\x08\0\x06\x2d\x08\0\x3d\x08\0\x01' >"$1/pt"
