#!/usr/bin/env bash
# Each format's own reader opens the export of a real recording, and must find every stack with
# the weight that Sonde gives it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/formats/recordings.sh
. "$ROOT/tests/formats/recordings.sh"

export HOME=$SCRATCH GOCACHE=$SCRATCH/go LC_ALL=C.UTF-8
BUSY=$FIXTURES/busy.sonde
ODD=$FIXTURES/odd.sonde

setup() {
    record_busy
    record_odd
}

# Each reader_FORMAT takes a recording and options, and prints the folded stacks that it found.

reader_speedscope() {
    sonde export --to speedscope -o export.json "$@"
    node "$ROOT/tests/interop/read_speedscope.js" export.json stacks
}

reader_chrome() {
    sonde export --to chrome -o export.json "$@"
    node "$ROOT/tests/interop/read_chrome.js" export.json stacks
}

reader_ctf() {
    sonde export --to ctf -o trace --event sample "$@"
    babeltrace2 trace | node "$ROOT/tests/interop/fold_ctf.js"
}

pprof() {
    go tool pprof -symbolize=none "$@"
}

reader_pprof() {
    sonde export --to pprof -o export.pb.gz "$@"
    pprof -raw export.pb.gz | awk -f "$ROOT/tests/interop/fold_pprof.awk"
}

# perf names a part or a copy by its own symbol, and Sonde by the function that it came from.
reader_perf() {
    sonde export --to perf -o perf.data "$@"
    perf script --no-inline -F comm,tid,time,period,event,ip,sym,dso >perf.txt
    folded perf.txt | sed -E 's/[.](cold|part|isra|constprop)([.][0-9]+)?//g'
}

# comparable FORMAT: drops what some readers do not tell. A track in a trace has one name, so it
# does not follow an exec.
comparable() {
    if [ "$1" = chrome ]; then cut -d ';' -f 2-; else cat; fi | sed 's/_\[k\]//g' | merge_stacks
}

# expect_same_stacks FORMAT RECORDING [OPTION]...
expect_same_stacks() {
    folded "${@:2}" | comparable "$1" >expected
    expect_match expected ' [1-9][0-9]*$'
    "reader_$1" "${@:2}" | comparable "$1" | diff expected -
}

events() {
    sonde info "$BUSY" --json | jq ".events.$1 // 0"
}

test_folded_stacks_are_the_reports() {
    folded "$BUSY" >stacks
    expect_equal "$(total <stacks)" "$(events sample)"
    expect_between "$(cut -d ';' -f 1 stacks | sort -u | wc -l)" 2 9
    sonde report "$BUSY" --by stack --json >report.json
    expect_equal "$(total <stacks)" "$(jq .total report.json)"
    expect_equal "$(sort -k 2 -n stacks | tail -n 1)" \
        "$(jq -r '.stacks[0] | "split;\(.stack | reverse | join(";")) \(.total)"' report.json)"
}

test_flamegraph_pl() {
    local recording flamegraph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
    for recording in "$ODD" "$BUSY"; do
        folded "$recording" >stacks
        perl "$flamegraph" stacks 2>complaints | tr -d , >graph.svg
        expect_equal "$(cat complaints)" ''
        expect_match graph.svg "<title>all \($(total <stacks) samples"
    done
    expect_match graph.svg "<title>sixty \($(grep ';sixty[; ]' stacks | total) samples"
}

test_speedscope() {
    expect_same_stacks speedscope "$BUSY"
    node "$ROOT/tests/interop/read_speedscope.js" export.json spans >steps
    expect_equal "$(grep -c '^step ' steps)" 12
    expect_same_stacks speedscope "$BUSY" --weight waiting
    expect_same_stacks speedscope "$ODD"
}

test_speedscope_takes_spans_that_overlap() {
    sonde export "$RARE_EVENTS" --to speedscope -o export.json
    expect_equal "$(node "$ROOT/tests/interop/read_speedscope.js" export.json spans | merge_stacks)" \
        $'inner 4000\nouter 1000\nouter;inner 2000'
}

test_devtools() {
    expect_same_stacks chrome "$BUSY"
    node "$ROOT/tests/interop/read_chrome.js" export.json slices >rows
    expect_equal "$(grep -c $'^counts\t.*\tsyscall\tgetppid\t' rows)" 3000
    expect_equal "$(grep -c $'\tsignpost\tstep\t' rows)" 12
    expect_equal "$(grep $'\tsyscall\t' rows | total)" "$(folded "$BUSY" --weight syscall-time | total)"
    expect_match rows $'^Machine\tCPU 0\tschedule\tsplit\t'
    expect_same_stacks chrome "$ODD"
}

test_babeltrace() {
    expect_same_stacks ctf "$BUSY"
    expect_same_stacks ctf "$ODD"

    sonde export "$BUSY" --to ctf | tar -x
    babeltrace2 trace >events 2>complaints
    expect_equal "$(cat complaints)" ''
    awk '{ counts[$3]++ } END { for (type in counts) print type counts[type] }' events | sort >found
    sonde info "$BUSY" --json | jq -r '.events | to_entries[] | select(.value > 0) | "\(.key):\(.value)"' |
        sort | diff - found
    expect_equal "$(grep -c ' malloc: .* size = 48, .*"cause_allocations"' events)" 100
    babeltrace2 trace --component sink.text.details | grep -A 20 Environment >details
    expect_match details 'domain: kernel'
    expect_match details 'tracer_name: sonde'
}

test_babeltrace_reads_typed_fields() {
    sonde export "$RARE_EVENTS" --to ctf -o trace
    babeltrace2 trace >events
    expect_match events ' provider: .* event = "MyApp/Sent", pid_ = 18446744073709551615, delta = -3, '
    expect_match events ' struct = 0xFF, ok = 1, ratio = 0.25, peer_name = "a ."b."", '
    expect_match events ' probe: .* function = "lookup", arg1 = 0x1, arg2 = 0xFF, result = -2, duration_ns = 400,'
    expect_match events ' syscall: .* number = 231, callchain_size'
}

test_babeltrace_sees_the_loss() {
    sonde record -o full.sonde --buffer 64K --mode fill -t syscall -- "$WORKLOADS/counts" syscalls 50000
    sonde export full.sonde --to ctf -o trace
    babeltrace2 trace 2>&1 >/dev/null | grep -oE 'discarded [0-9]+' >losses
    expect_equal "$(total <losses)" "$(sonde info full.sonde --json | jq .lost)"
}

test_pprof() {
    local weight
    for weight in waiting allocated live faults syscall-time samples; do
        expect_same_stacks pprof "$BUSY" --weight "$weight"
    done
    pprof -top -lines export.pb.gz >top
    expect_match top "of $(events sample) total"
    expect_match top '% +sixty .*split\.c:[0-9]+$'
    pprof -raw export.pb.gz >raw
    expect_match raw '^[0-9]+: 0x[0-9a-f]+/0x[0-9a-f]+/0x[0-9a-f]+ /.* [0-9a-f]{16,} \[FN\]'
    expect_match raw '^ {8,}[a-z_]+ .*\.c:[0-9]+ s='
    expect_same_stacks pprof "$ODD"
}

test_perf() {
    expect_same_stacks perf "$BUSY"
    perf report --stdio --no-children --call-graph none --show-nr-samples --sort sym >table 2>complaints
    expect_equal "$(cat complaints)" ''
    grep -v -m 1 '^#' table >hottest
    expect_match hottest " $(folded "$BUSY" | grep ';sixty ' | total) +\[\.\] sixty"
    sonde export "$BUSY" --to perf | cat >piped.data
    cmp perf.data piped.data
    expect_same_stacks perf "$BUSY" --event page_fault --name counts
    expect_same_stacks perf "$ROOT/tests/formats/inputs/perf.txt"
}

test_perf_periods_are_the_weights() {
    sonde export "$BUSY" --to perf --weight allocated -o perf.data
    expect_equal "$(perf script -F period | total)" "$(folded "$BUSY" --weight allocated | total)"
}

test_perf_and_pprof_name_probes_and_providers() {
    sonde export "$RARE_EVENTS" --to perf --event provider,probe -o perf.data
    expect_equal "$(perf script -F comm,event | xargs)" 'first probe: second MyApp/Sent:'
    sonde export "$RARE_EVENTS" --to pprof --event provider,probe -o export.pb.gz
    pprof -tags export.pb.gz >labels
    expect_match labels '50.00%\): lookup$'
    expect_match labels '50.00%\): MyApp/Sent$'
}

test_perf_reads_odd_names() {
    sonde export "$ODD" --to perf -o perf.data
    perf script -F comm,period >samples
    expect_equal "$(grep -cF '#a;b "c"\x0a' samples)" "$(folded "$ODD" | total)"
}

run_tests
