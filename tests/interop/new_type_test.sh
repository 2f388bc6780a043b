#!/usr/bin/env bash
# Adds an event type to a copy of the tree, by one row and its hook, and looks for it everywhere.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

ROW='ROW(DMA, 60, "dma", LISTED, SONDE_MASK(24), DMA, SONDE_AS(ADDRESS, "buffer", 0),'
ROW+=' SONDE_AS_WEIGHT("moved", 1, "bytes"), SONDE_AS_ONE_OF("direction", 2, "in\\0out\\0"))'
SONDE=$FIXTURES/tree/build/bin/sonde
RECORDING=$FIXTURES/dma.sonde

setup() {
    mkdir tree
    cp -r "$ROOT"/{Makefile,LICENSE,kernel,libc,userland,toolchain,meta} tree
    sed -i "/New rows go above this line/i $ROW \\\\" tree/kernel/sonde/format/types.h
    cp "$ROOT/tests/interop/new_type/hook.c" tree/kernel/sonde/recorder/dma.c
    cp "$ROOT/tests/interop/new_type/transfers.c" tree/kernel/debug/
    make -C tree -j"$(getconf _NPROCESSORS_ONLN)" CFLAGS=-O0 all
    sonde boot --out . -c 'profile --list >list; profile -t dma -o dma.sonde sh -c "echo four >/sys/kernel/dma"'
}

test_it_is_a_choice_of_profile_and_record() {
    expect_match "$FIXTURES/list" '^dma$'
    expect_status 0 sonde record -t dma -o none.sonde -- "$ROOT/build/tests/workloads/x86_64/split" 1
    expect_equal "$(sonde info none.sonde --json | jq .events.dma)" 0
}

test_it_is_in_the_dump_and_is_read_back() {
    sonde export "$RECORDING" --to json >dump.json
    expect_match dump.json '^\{"type":"dma","buffer":11255808,"moved":5,"direction":"out",'
    sonde export dump.json --to json | cmp - dump.json
}

test_it_is_in_script_and_is_a_weight() {
    sonde script "$RECORDING" --event dma >events
    expect_match events 'dma: buffer=0xabc000 moved=5 direction=out'
    expect_match events ' start_transfer'
    sonde export "$RECORDING" --to folded --weight moved >stacks
    expect_match stacks ';start_transfer_\[k\] 5$'
}

test_it_is_in_ctf() {
    sonde export "$RECORDING" --to ctf -o trace
    babeltrace2 trace >events
    expect_match events 'dma: .*buffer = 0xABC000, moved = 5, direction = "out"'
}

test_it_is_in_the_chrome_trace() {
    expect_equal "$(sonde export "$RECORDING" --to chrome | jq -c '.traceEvents[] | select(.name == "dma").args | [.buffer, .moved, .direction]')" \
        '["0xabc000",5,"out"]'
}

test_it_is_in_the_page() {
    sonde view "$RECORDING" -o page.html
    node "$ROOT/tests/interop/new_type/read_page.js" "$PWD/page.html" >shown
    expect_match shown 'buffer ?0xabc000 ?moved ?5 ?direction ?out'
}

run_tests
