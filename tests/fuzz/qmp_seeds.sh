#!/bin/sh
# usage: qmp_seeds.sh DIR. The seeds are a real QEMU's messages, one to a file.
set -eu
printf '{"execute":"%s"}\n' qmp_capabilities query-status query-replay query-dump nonsense quit |
    timeout 20 qemu-system-x86_64 -display none -nodefaults -nic none -S -qmp stdio |
    split -l 1 - "$1/message-"
