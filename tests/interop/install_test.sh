#!/usr/bin/env bash
# Builds and installs from the tarball and from a clone, deletes the source, and uses the result.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Runs a command as a user who is not root, in a bare environment.
as_user() {
    local drop=()
    [ "$(id -u)" != 0 ] || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${drop[@]}" env -i PATH="$PATH" HOME="$PWD/my home" "$@"
}

hand_to_user() {
    mkdir 'my home'
    chmod a+x "$SCRATCH"
    [ "$(id -u)" != 0 ] || chown -R 65534:65534 .
}

# install_and_use SOURCE [MAKE_ARGUMENT]...
install_and_use() {
    echo 'int main(void) { for (volatile int i = 0; i < 3000000; i++); }' >app.c
    cc -static -g app.c -o 'my app'
    hand_to_user
    as_user make -C "$1" install PREFIX="$PWD/first place" CFLAGS=-O0 "${@:2}"
    rm -rf "$1"
    mv 'first place' 'second place'

    local installed="$PWD/second place/bin/sonde"
    as_user "$installed" record -t sample -t page_fault -o 'my run.sonde' -- './my app'
    as_user "$installed" export 'my run.sonde' --to folded >samples
    expect_match samples '^my app;.*main [0-9]+$'
    as_user "$installed" view 'my run.sonde' -o 'my page.html'
    expect_match 'my page.html' '<title>Sonde'
    expect_equal "$(as_user "$installed" boot -c 'echo hello')" hello
}

test_from_the_tarball() {
    local name
    name=$(sonde --version | tr ' ' -)
    make -C "$ROOT" dist
    cp "$ROOT/build/dist/$name.tar.gz" first.tar.gz
    mkdir 'my sources'
    tar -xzf first.tar.gz -C 'my sources'
    tar -tzf first.tar.gz >contents
    expect_no_match contents "^$name/(build|\.git)/|node_modules"

    make -C "my sources/$name" "build/dist/$name.tar.gz"
    cmp first.tar.gz "my sources/$name/build/dist/$name.tar.gz"

    install_and_use "my sources/$name"
    expect_equal "$(as_user 'second place/bin/sonde' boot --arch riscv64 -c 'echo hello')" hello
}

test_from_a_clone() {
    git clone --quiet --no-hardlinks "$ROOT" 'my clone'
    install_and_use 'my clone' GUESTS=x86_64
}

run_tests
