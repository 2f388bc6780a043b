#!/usr/bin/env bash
# Each lower tier of the core, on the host. The other tests here are of the full one.
# tests/interop/tiers_test.sh steps through more instructions, and races every tier.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

for tier in samples events tasks processes syscalls; do
    eval "test_the_${tier}_tier() { \"\$ROOT/build/tests/tiers/$tier/cases\"; }"
    eval "test_the_${tier}_tier_step_by_step() { \"\$ROOT/build/tests/tiers/$tier/steps\"; }"
done

test_cpus_that_race_and_share_an_idle_task() {
    "$ROOT/build/tests/races/tasks/races"
}

run_tests
