#!/usr/bin/env bash
# Names, lines and inlined frames against elfutils, all over the kernels and sonde itself.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Every STRIDE-th instruction is looked up; STRIDE=1 checks them all.
STRIDE=${STRIDE:-53}

# instructions OBJDUMP FILE: their addresses, without the padding between functions.
instructions() {
    "$1" -d -j .text --no-show-raw-insn "$2" |
        awk -v stride="$STRIDE" '/^ *[0-9a-f]+:\t/ && !/nop|xchg +%ax,%ax|int3|unimp/ &&
            n++ % stride == 0 { print "0x" substr($1, 1, length($1) - 1) }'
}

# Each prints a line for each address, with "FUNCTION FILE:LINE;" for each frame, innermost first.
sonde_says() {
    {
        echo '{"events": ['
        xargs printf '{"type": "sample", "pid": 1, "tid": 1, "kernel_frames": 1, "stack": [%u]},\n' \
            <addresses | sed '$s/,$//'
        echo ']}'
    } >dump.json
    sonde script dump.json --json --lines --elf "$1" |
        jq -r '.stack | map("\(.function) \(.file // "??" | sub(".*/"; "")):\(.line // 0);") | add'
}

# tool_says COMMAND...: eu-addr2line's status is that of the last address, so it is ignored.
tool_says() {
    { "$@" <addresses || true; } | awk '
        /^0x/ { printf "%s", n++ ? "\n" : ""; next }
        { name = $1; getline; split($1, place, ":"); printf "%s %s:%d;", name, place[1], place[2] }
        END { print "" }'
}

# The debug information calls a compiler's copy, like f.isra.0, just f. In assembly only the lines
# count: newer assemblers describe a function with its size from before the linker shortened it.
labelled() {
    sed -E "s/\.(isra|constprop|part|cold)[.0-9]*//g; s/^[^ ]+ ([^ ;]+\.S:)/\1/; $1" | paste addresses -
}

# compare BINUTILS_PREFIX FILE. elfutils judges the innermost frame. Where gcc lets two inlined
# calls overlap, it contradicts itself about the frames outside, so binutils judges those.
compare() {
    local innermost='s/;.*//' outer='s/^[^;]*;//'
    instructions "$1objdump" "$2" >addresses
    expect_between "$(wc -l <addresses)" 100 10000000
    sonde_says "$2" >ours
    tool_says eu-addr2line -afs -e "$2" | labelled "$innermost" >theirs
    labelled "$innermost" <ours | diff - theirs
    tool_says "$1addr2line" -afis -e "$2" | labelled "$outer" >theirs
    labelled "$outer" <ours | diff - theirs
}

test_the_x86_64_kernel() {
    compare x86_64-linux-gnu- "$ROOT/build/share/sonde/x86_64/kernel.elf"
}

test_the_riscv64_kernel() {
    compare riscv64-linux-gnu- "$ROOT/build/share/sonde/riscv64/kernel.elf"
}

test_sonde_itself() {
    compare "" "$ROOT/build/bin/sonde"
}

test_other_compilers_and_versions_of_dwarf() {
    for build in "gcc -gdwarf-2" "gcc -gdwarf-4 -gz" "clang -gdwarf-4 -gdwarf-aranges"; do
        $build -O2 -shared -fPIC -nostdlib -I"$ROOT/toolchain/libsonde"{,/include} \
            "$ROOT/toolchain/libsonde/dwarf/line_table.c" -o library
        STRIDE=3 compare "" library
    done
}

run_tests
