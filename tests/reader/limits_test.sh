#!/usr/bin/env bash
# Small inputs that would take all the memory or time there is, and compressed ones that are damaged.
# shellcheck source=tests/reader/capped.sh
. "$(dirname "$0")/capped.sh"

test_a_file_that_expands_without_end() {
    head -c 64M /dev/zero | zstd -1 >piece
    for _ in {1..200}; do cat piece; done >bomb
    expect_status 1 capped info bomb
    expect_match stderr 'expands to more than the limit of 512 MiB'
}

test_a_stack_without_end() {
    { echo 'app 1 1.0: cycles:' && repeated $'\t1' 30000000; } |
        expect_refusal 'line 16386: a stack is deeper than the limit of 16384'
}

test_too_long_a_name() {
    { letters 17M && echo ';b 1'; } | expect_refusal 'line 1: a name is longer than the limit of 16 MiB'
    { printf '{"events":[{"type":"mmap","name":"' && letters 65K && echo '"}]}'; } |
        expect_refusal 'a name is longer than the limit of 64 KiB'
}

test_a_long_name_is_not_paid_for_at_each_use() {
    { repeated 'a 7 1.0: cycles:' 100000 && letters 8M && echo ' 7 1.0: cycles:'; } >perf.txt
    expect_equal "$(capped info perf.txt --json | jq .events.sample)" 100001
    {
        echo "{\"events\":[{\"type\":\"mmap\",\"size\":99999,\"name\":\"$(letters 64K)\"}"
        seq -f ',{"type":"sample","stack":[%g]}' 40000
        echo ']}'
    } >mapped.json
    expect_equal "$(capped export mapped.json --to folded | wc -l)" 40000
}

test_only_the_first_lines_may_be_titles() {
    { seq -f $'run %g. 1\n' 300000 && echo 'a;b 1'; } >input
    expect_equal "$(capped info input --json | jq .events.sample)" $((300001 - 20))
}

test_a_compressed_stream_that_breaks_off_gives_only_whole_stacks() {
    local program
    seq -f 'main;f%g 1000' 30000 >folded
    seq -f $'app 1 1.0: cycles:\n\t10 f%g (/app)\n\t20 main (/app)\n' 30000 >perf
    for program in gzip xz zstd; do
        # A whole stream, and then one that ends in its header.
        { head -c -3 folded | $program && $program <folded | head -c 10; } >cut.folded || true
        { head -c -17 perf | $program && $program <perf | head -c 10; } >cut.perf || true
        expect_status 0 sonde export cut.folded --to folded
        expect_match stderr 'cut short'
        expect_equal "$(grep -c ' 1000$' stdout) $(wc -l <stdout)" '29999 29999'
        expect_status 0 sonde export cut.perf --to folded
        expect_equal "$(grep -c '^app;main;f' stdout) $(wc -l <stdout)" '29999 29999'
    done
}

# damaged FILE: compressed, but with a checksum that is not that of its contents.
damaged() {
    gzip <"$1" | head -c -8
    printf 'mismatch'
}

test_corrupt_compressed_data_is_read_only_where_chunks_vouch_for_it() {
    local kept=$ROOT/tests/promises/recordings
    damaged "$kept/64.json" >json.gz
    expect_status 1 sonde info json.gz
    expect_match stderr 'compressed data is damaged: .*crc error'
    damaged "$kept/64.sonde" >sonde.gz
    expect_status 0 sonde info sonde.gz --json
    expect_match stderr 'compressed data is damaged'
    expect_equal "$(jq -c .events stdout)" "$(sonde info "$kept/64.sonde" --json | jq -c .events)"
}

run_tests
