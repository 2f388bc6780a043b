#!/usr/bin/env bash
# The other tests in this folder again, on riscv64.
for file in "$(dirname "$0")"/*_test.sh; do
    [ "$file" -ef "$0" ] || ARCH=riscv64 bash "$file" || echo "not ok $file: status $?"
done
