#!/usr/bin/env bash
# The other tests in this folder again, on riscv64. tests/interop/riscv64_test.sh has the slowest.
for file in "$(dirname "$0")"/*_test.sh; do
    [[ $file -ef $0 || $file =~ /(profile|sampling)_test.sh$ ]] && continue
    ARCH=riscv64 bash "$file" || echo "not ok $file: status $?"
done
