#!/usr/bin/env bash
# What the riscv64_test.sh files of the guest and the probes leave out for being slow.
export ARCH=riscv64
tests=$(dirname "$0")/..
for file in "$tests"/guest/{profile,sampling}_test.sh "$tests"/latency/planted_test.sh; do
    bash "$file" || echo "not ok $file: status $?"
done
ONLY=all_at_once bash "$tests/probes/probes_test.sh"
