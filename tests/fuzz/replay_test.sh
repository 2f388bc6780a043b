#!/usr/bin/env bash
# Every fuzz target takes its seeds, and each input that once made it fail, without a fault.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

replay() {
    mkdir seeds
    (cd "$ROOT" && "tests/fuzz/$1_seeds.sh" "$OLDPWD/seeds")
    shopt -s nullglob
    local seeds=(seeds/*)
    expect_between ${#seeds[@]} 1 1000
    timeout 120 "$ROOT/build/tests/fuzz/$1" "${seeds[@]}" "$ROOT/tests/fuzz/findings/$1"/*
}

for source in "$ROOT"/tests/fuzz/*_fuzz.c; do
    name=$(basename "$source" _fuzz.c)
    eval "test_${name}_takes_its_seeds_and_findings() { replay $name; }"
done

run_tests
