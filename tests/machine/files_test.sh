#!/usr/bin/env bash
# How a program gets the host's files: added, lent, or named when it fails without them.
# shellcheck source=tests/machine/lib.sh
. "$(dirname "$0")/lib.sh"

test_python_finds_its_modules_and_their_libraries() {
    local script='import sqlite3; print(sqlite3.connect(":memory:").execute("select 1+1").fetchone()[0])'
    expect_status 0 sonde record -o one.sonde -- /usr/bin/python3 -c "$script"
    expect_equal "$(cat stdout)" 2
    expect_no_match stderr syscall
    sonde record -o two.sonde -- /usr/bin/python3 -c "$script"
    cmp one.sonde two.sonde
}

test_a_perl_script_finds_its_modules() {
    printf '#!/usr/bin/perl\nuse strict; use List::Util "sum"; print sum(1, 2);\n' >script
    chmod +x script
    expect_status 0 sonde record -- ./script
    expect_equal "$(cat stdout)" 3
}

test_files_go_to_their_targets() {
    mkdir folder
    echo one >file
    echo two >folder/inner
    echo three >with:colon
    expect_status 0 sonde boot --add file:/etc/app/settings --add file:/var/ --add file:a/../b/c \
        --add folder:/usr/share/app --add with:colon --add with:colon:/odd \
        -c 'cat /etc/app/settings /var/file b/c /usr/share/app/inner with:colon /odd'
    expect_equal "$(xargs <stdout)" 'one one one two three three'
}

test_impossible_targets_are_refused() {
    local case
    touch file
    for case in 'file:/dev/null|needs that' 'file:/etc/job|needs that' 'file:/etc|is a file' \
        'file:/bin/sh|already' 'file:/bin/sh/x|is a file' 'file:|both paths' 'none:/x|No such file'; do
        expect_status 125 sonde boot --add "${case%|*}" -c true
        expect_match stderr "${case#*|}"
    done
    expect_status 125 sonde boot --lend / -c true
    expect_match stderr 'needs its own'
    expect_status 125 sonde boot --lend file -c true
    expect_match stderr 'no folder'
}

test_a_lent_folder_reads_as_on_the_host_and_nothing_else_does() {
    local here
    here=$(pwd -P)
    mkdir -p lent/many
    (cd lent/many && seq 500 | xargs touch)
    seq 100000 >lent/large
    ln -s large lent/link
    mkfifo lent/pipe
    echo private >lent-not
    expect_status 1 sonde boot --lend lent --out out -c "cd $here/lent; cp link /out; ls; ls many >/out/names
        echo no >new; cat ../lent-not"
    cmp out/link lent/large
    expect_equal "$(xargs <stdout)" 'large link many'
    expect_equal "$(sort -n out/names | xargs)" "$(seq 500 | xargs)"
    expect_match stderr 'new: Permission denied'
    expect_match stderr 'lent-not: No such file'
}

test_a_failure_names_the_missing_file_and_the_option_works() {
    local path option
    mkdir -p deep/data
    cd deep
    echo found | tee input.txt data/nested.txt ../above.txt >absolute.txt
    for path in input.txt data/nested.txt ../above.txt "$PWD/absolute.txt"; do
        expect_status 1 sonde record -- cat "$path"
        expect_equal "$(grep -c 'before the program failed' stderr)" 1
        option=$(sed -n 's/.*the host has: --add \(.*\) brings it along/\1/p' stderr)
        expect_status 0 sonde record --add "$option" -- cat "$path"
        expect_equal "$(cat stdout)" found
    done
}

test_nothing_is_named_without_a_failure_or_a_file() {
    touch input.txt
    expect_status 0 sonde boot -c 'cat input.txt; true'
    expect_no_match stderr 'program failed'
    expect_status 1 sonde record -- cat nowhere.txt
    expect_no_match stderr 'program failed'
}

test_a_failure_names_the_missing_syscall() {
    expect_status 1 sonde record -- perl -e 'socket(S, 1, 1, 0) or exit 1'
    expect_match stderr 'program failed, it called syscall 41 \(socket\).*perf'
    expect_status 1 sonde record -- perl -e 'syscall(167, 0, 0); exit 1'
    expect_match stderr 'program failed, it called syscall 167 \(swapon\).*perf'
}

run_tests
