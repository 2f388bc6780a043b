#!/bin/bash
# budgets_seeds.sh DIR: the project's own budgets, and a line of each other form.
set -eu
cp "$(dirname "$0")"/../answers/*.budgets "$1"
printf '%s\n' 'share "operator<=" <= 12.5%' 'peak-heap <= 1.5 MiB' 'syscalls read* <= 2k' >"$1/forms"
