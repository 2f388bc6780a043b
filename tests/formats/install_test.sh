#!/usr/bin/env bash
# The installed tree, its man pages and its completion. tests/interop/ builds one from nothing.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TREE="$FIXTURES/moved tree"

setup() {
    (cd "$ROOT" && DESTDIR="$FIXTURES/it's staged" PREFIX='/opt/my tools' meta/install/install)
    mv "it's staged/opt/my tools" "$TREE"
}

listed_commands() {
    sonde --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'
}

# completions WORD...: for the last word of this command line.
completions() {
    # shellcheck source=/dev/null
    . "$TREE/share/bash-completion/completions/sonde"
    COMP_WORDS=(sonde "$@") COMP_CWORD=$#
    _sonde || true
    echo "${COMPREPLY[*]}"
}

test_no_file_knows_where_it_was_installed() {
    expect_status 1 grep -rlE "my tools|it's staged" "$TREE"
    expect_equal "$(find "$TREE" ! -type l ! -perm -o=r)" ''
    expect_equal "$("$TREE/bin/sonde" --version)" "$(sonde --version)"
}

test_the_moved_tree_records_through_a_link() {
    ln -s "$TREE/bin/sonde" linked
    ./linked record -o split.sonde -- "$ROOT/build/tests/workloads/x86_64/split" 10
    ./linked export split.sonde --to folded >stacks
    expect_match stacks ';main;one_round;sixty [0-9]+$'
}

test_a_client_builds_with_pkg_config() {
    cat >client.c <<'END'
#include <libsonde.h>
#include <profiling.h>
int main(int argc, char **argv)
{
    return sonde_profile_facts(sonde_profile_open(argv[argc - 1], 0, 0))->events[SONDE_TYPE_SAMPLE];
}
END
    eval "cc client.c $(PKG_CONFIG_PATH=$TREE/lib/pkgconfig pkg-config --cflags --libs libsonde)"
    expect_status 10 ./a.out "$ROOT/tests/formats/inputs/stacks.folded"
}

test_every_command_has_examples_and_a_page_with_all_its_options() {
    local command option pages=$TREE/share/man/man1
    groff -man -ww -Tascii -P-cbou "$pages/sonde.1" >overview 2>complaints
    expect_between "$(listed_commands | wc -l)" 6 99
    for command in $(listed_commands); do
        expect_match overview "sonde-$command\(1\)"
        groff -man -ww -Tascii -P-cbou "$pages/sonde-$command.1" >page 2>>complaints
        sonde "$command" --help >help
        expect_match help '^Examples:'
        while read -r option; do
            expect_match page "$option\b"
        done < <(grep -oE -- '--[a-z-]+' help)
    done
    expect_equal "$(cat complaints)" ''
}

test_completion() {
    expect_equal "$(completions exp)" export
    expect_equal "$(completions help exp)" export
    expect_equal "$(completions export --we)" --weight
    expect_equal "$(completions export app.sonde --to p)" 'perf pprof'
    expect_equal "$(completions export --to = sp)" speedscope
    expect_equal "$(completions export app)" ''
    expect_equal "$(completions record -- app --)" ''
}

test_uninstalling_removes_every_file_and_no_other() {
    cp -R "$TREE" copy
    touch copy/bin/other
    PREFIX=$PWD/copy "$ROOT/meta/install/install" --remove
    expect_equal "$(find copy ! -type d)" copy/bin/other
}

run_tests
