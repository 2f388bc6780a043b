#!/bin/sh
# The seeds are the ELF reader's.
exec "$(dirname "$0")/elf_seeds.sh" "$@"
