#!/usr/bin/env bash
# Runs every `$ command` in the console blocks of the README and the manual, a page at a time, in a
# folder that holds app.c and app. Lines that continue a command begin with `> `.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

export SONDE_SOURCE=$ROOT PATH=$ROOT/build/bin:$PATH
unset DISPLAY WAYLAND_DISPLAY
PAGES=("$ROOT/README.md" "$ROOT"/meta/docs/*.md "$ROOT"/meta/docs/*/*.md)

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

test_make_demo_prints_a_report_and_writes_the_page() {
    rm -f "$ROOT/build/demo.html"
    expect_status 0 make -C "$ROOT" demo
    expect_match stdout '% .* escape_time +demo'
    expect_match "$ROOT/build/demo.html" escape_time
}

# tests/ports/xv6_test.sh runs those of ports/xv6.md, which need a kernel to be ported first.
test_no_command_stands_in_a_block_that_is_not_run() {
    for page in "${PAGES[@]}"; do
        [[ $page == */ports/xv6.md ]] && continue
        awk '/^```/ { inside = $0 == "```text"; next } inside' "$page" >shown
        expect_no_match shown '^(sonde|profile|make|qemu-system-[a-z0-9_]+) '
    done
}

# Prints each link of a page as "FILE HEADING".
links_in() {
    grep -oE '\]\([^):]+\)' "$1" | sed -E 's/^..//; s/.$//; s/#/ /; s/^ /'"${1##*/}"' /' |
        while read -r file heading; do echo "$(realpath -m "${1%/*}/$file") $heading"; done || true
}

test_links_lead_somewhere_and_to_every_page() {
    local page file heading
    for page in "${PAGES[@]}"; do links_in "$page"; done >links
    while read -r file heading; do
        [ -e "$file" ] || fail "a link leads to $file"
        [ -z "$heading" ] || grep -qiE "^#+ ${heading//-/.}$" "$file" || fail "$file has no #$heading"
    done <links
    for page in "${PAGES[@]:1}"; do expect_match links "^$(realpath "$page") "; done
}

test_files_that_the_manual_and_the_code_cite_exist() {
    cd "$ROOT"
    local file cited
    # shellcheck disable=SC2016 # Markdown's backquotes
    cited=$(grep -rohE --exclude=porting.md '`(kernel|libc|userland|toolchain|tests|meta)/[^` ]*' README.md meta/docs
        grep -rohE 'meta/docs/[a-z/-]+[.]md' kernel libc userland toolchain)
    for file in ${cited//\`/}; do [ -e "$file" ] || fail "$file is cited"; done
}

for page in "${PAGES[@]}"; do
    [ -n "$(commands_in "$page")" ] || continue
    name=$(basename "$page" .md | tr -c 'a-zA-Z0-9\n' _)
    eval "test_the_commands_in_${name}_work() { run_page $(printf %q "$page"); }"
done

run_tests
