#!/usr/bin/env bash
# Small recordings in version 1 of the format, with every kind of record, always read the same.
# Never write these files again: a new version gets files of its own.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

KEPT=$ROOT/tests/promises/every_record

# Later versions of sonde may tell more, so only what is expected is compared.
reads_as_expected() {
    local input=$KEPT/$1
    sonde script "$input" --elf "$KEPT/app.nm" --event all --json >events
    jq -en --slurpfile got events --slurpfile expected "$KEPT/events.jsonl" \
        '($got | length) == ($expected | length) and
         ([$got, $expected] | transpose | all(.[0] + .[1] == .[0]))' >/dev/null ||
        fail "$(diff events "$KEPT/events.jsonl")"
    sonde report "$input" --elf "$KEPT/app.nm" --json >report.json
    expect_equal "$(jq -c '[.trust.lost, .trust.cut, (.functions[] | select(.kernel | not) | [.name, .total])] | sort' report.json)" \
        '[1,1,["leaf",1],["main",1],["work",1]]'
}

test_binary_with_32_bit_words() { reads_as_expected 32.sonde; }
test_binary_with_64_bit_words() { reads_as_expected 64.sonde; }
test_json_with_32_bit_words() { reads_as_expected 32.json; }
test_json_with_64_bit_words() { reads_as_expected 64.json; }
test_a_serial_log() { reads_as_expected 32.log; }

run_tests
