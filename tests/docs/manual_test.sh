#!/usr/bin/env bash
# Runs every `$ command` in the console blocks of the README and the manual, a page at a time, in a
# folder that holds app.c and app. Lines that continue a command begin with `> `.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

export SONDE_SOURCE=$ROOT PATH=$ROOT/build/bin:$PATH
unset DISPLAY WAYLAND_DISPLAY

setup() {
    cp "$ROOT/tests/docs/app.c" .
    gcc -O2 -g -static -fno-omit-frame-pointer app.c -o app
}

commands_in() {
    awk '/^```/ { inside = $0 == "```console"; next }
         inside && (/^[$] / || (in_command && /^>( |$)/)) { sub(/^. ?/, ""); goes_on = 1 }
         { in_command = goes_on; if (goes_on) print; goes_on = goes_on && /\\$/ }' "$1"
}

run_page() {
    cp "$FIXTURES"/app* .
    ln -s "$ROOT/build" build
    commands_in "$1" >"$SCRATCH/page.sh"
    timeout 300 bash -ex "$SCRATCH/page.sh"
}

test_links_lead_somewhere() {
    local page link
    for page in "$ROOT/README.md" "$ROOT"/meta/docs/*.md; do
        for link in $(grep -oE '\]\([^)#:]+[)#]' "$page" | sed 's/^](//; s/.$//' || true); do
            [ -e "$(dirname "$page")/$link" ] || fail "$page links to $link"
        done
    done
    for page in "$ROOT"/meta/docs/*.md; do
        expect_match "$ROOT/README.md" "\(meta/docs/$(basename "$page")\)"
    done
}

for page in "$ROOT/README.md" "$ROOT"/meta/docs/*.md; do
    [ -n "$(commands_in "$page")" ] || continue
    name=$(basename "$page" .md | tr -c 'a-zA-Z0-9\n' _)
    eval "test_the_commands_in_${name}_work() { run_page $(printf %q "$page"); }"
done

run_tests
