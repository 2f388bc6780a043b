#!/bin/bash
# selection_seeds.sh DIR: a selection in full, and the short forms.
set -eu
printf %s 'MyApp:0xFF:5,Kernel-Scheduler:0x1:4' >"$1/whole"
printf %s 'Kernel-*,A::3,B:*' >"$1/short"
