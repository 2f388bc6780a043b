#!/usr/bin/env bash
# The probes' tests that depend on the CPU, on riscv64.
ARCH=riscv64 ONLY=${ONLY:-recursion|a_kernel_function|handling|loop} exec "$(dirname "$0")/probes_test.sh"
