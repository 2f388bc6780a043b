#!/usr/bin/env bash
# Each lower tier of the core: under TSan, and interrupted at every instruction of draining.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

for tier in samples events tasks processes syscalls; do
    eval "test_races_in_the_${tier}_tier() { \"\$ROOT/build/tests/races/$tier/races\"; }"
    eval "test_every_step_of_the_${tier}_tier() { FULL=1 \"\$ROOT/build/tests/tiers/$tier/steps\"; }"
done

run_tests
