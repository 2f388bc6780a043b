#!/usr/bin/env bash
# Writes a heap profile as Go lays one out, with an inlined function and an unnamed location.
# usage: heap_pprof.sh [FIRST_VALUE_IN_HEX]

# field TAG HEX: a field with a length.
field() {
    local bytes=${2// /}
    printf '%s%02x%s' "$1" $((${#bytes} / 2)) "$bytes"
}

{
    field 0a '0801 1002' && field 0a '0803 1004'
    field 12 "$(field 0a 0102) $(field 12 "${1:-02}8008")"
    field 12 '0803 0802 1005 1040'
    field 1a '0801 108020 2010 2808'
    field 22 "0801 1001 $(field 22 '0801 100c') $(field 22 '0802 1022')"
    field 22 "0802 1001 $(field 22 0803)"
    field 22 '0803 1001 188520'
    field 2a '0801 1005 2009' && field 2a '0802 1806' && field 2a '0803 1007'
    for text in '' inuse_objects count inuse_space bytes grow _Z4loadv main /bin/app a.go; do
        field 32 "$(printf %s "$text" | od -An -v -tx1 | tr -d '\n')"
    done
} | sed 's/../\\x&/g' | xargs -0 printf %b
