#!/usr/bin/env bash
# The check of the layers names each include that runs the wrong way.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# FILE|WHAT IT INCLUDES|THE HEADER THAT THIS IS
BREACHES='kernel/sonde/a.c|<string.h>|<string.h>
kernel/sonde/b.c|"lib/base.h"|kernel/lib/base.h
kernel/sonde/format/a.h|"../port.h"|kernel/sonde/port.h
kernel/sonde/recorder/a.c|"../tasks/tasks.h"|kernel/sonde/tasks/tasks.h
kernel/sonde/tasks/a.c|"../syscalls/syscalls.h"|kernel/sonde/syscalls/syscalls.h
kernel/sonde/read/a.c|"../recorder/internal.h"|kernel/sonde/recorder/internal.h
kernel/boot/a.c|"recorder/internal.h"|kernel/sonde/recorder/internal.h
kernel/boot/b.c|"../../libc/include/stdio.h"|libc/include/stdio.h
libc/a.c|<sonde/calls.h>|kernel/sonde/calls.h
userland/sh/a.c|<sonde/sonde.h>|kernel/sonde/sonde.h
userland/sh/b.c|<lib/base.h>|kernel/lib/base.h
toolchain/libsonde/base/a.c|"sonde/command.h"|toolchain/sonde/command.h
toolchain/libsonde/base/b.c|"read/decode.h"|kernel/sonde/read/decode.h
toolchain/machine/a.c|"../../tests/check.h"|tests/check.h'

test_each_planted_breach_is_named() {
    local file name header
    mkdir meta
    while IFS='|' read -r file name header; do
        mkdir -p "$(dirname "$file")" "$(dirname "$header")"
        echo "#include $name" >"$file"
        [[ $header == \<* ]] || touch "$header"
    done <<<"$BREACHES"
    echo '#include "format.h"' >toolchain/machine/allowed.c
    touch kernel/sonde/format.h

    expect_status 1 "$ROOT/meta/check-layers" .
    expect_equal "$(sed 's/: .* may not include /|/' stderr | sort)" "$(cut -d'|' -f1,3 <<<"$BREACHES" | sort)"
}

run_tests
