#!/usr/bin/env bash
# The guest's shell and utilities.
# shellcheck disable=SC2119 # the machine needs no options here
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

test_quoting_variables_and_globs() {
    expect_transcript <<'E'
$ X="1  2"; echo "a  b" '$X' c\ d $X "$X" ${X}y "" "\$\"" # a comment
a  b $X c d 1 2 1  2 1 2y  $"
$ Y=3 sh -c 'echo $Y $1 $#' name first; echo "<$Y>"
3 first 1
<>
$ sh -c 'echo "<$X>"'; export X Z=z; sh -c 'echo $X $Z'
<>
1 2 z
$ echo "$(echo "a ) b" | cat)" $(echo 1; echo 2)x
a ) b 1 2x
$ mkdir -p d/e; echo >d/b.txt; echo >d/a.txt; echo >d/.hidden.txt; echo >d/e/c.txt
$ echo d/*.txt ?/*/c.t?t; ls "d/*.txt" none?
d/a.txt d/b.txt d/e/c.txt
ls: d/*.txt: No such file or directory
ls: none?: No such file or directory
E
}

test_lists_pipes_jobs_and_redirection() {
    expect_transcript <<'E'
$ false && echo no || echo $?; true || echo no; false | true; echo $?
1
0
$ echo one | cat | cat >f; echo two >>f; cat <f
one
two
$ cat none 2>errors; cat none >>errors 2>&1; cat errors
cat: none: No such file or directory
cat: none: No such file or directory
$ (cd /tmp; pwd; exit 3); echo $?; pwd >where; cat where
/tmp
3
/out
$ sh -c 'exit 5' & job=$!; sleep 0.01; wait $job; echo $?
5
$ sleep 100 & kill -KILL $!; wait $!; echo $?
137
$ (sleep 0.02; echo late) & echo early; wait; echo last
early
late
last
$ missing; echo $?; ./f; echo $?; crash; echo $?
sh: missing: not found
127
sh: ./f: Permission denied
126
Segmentation fault
139
$ sh -c 'echo "open'; sh -c 'echo a | | b'; sh -c 'for i in 1'; echo $?
sh: syntax error: a quote is not closed
sh: syntax error: unexpected '|'
sh: this small shell has no 'for'; busybox's sh does
2
$ echo 'echo hi; ;' >typed; echo 'echo on' >>typed; sh -i <typed; echo
# sh: syntax error: unexpected ';'
# on
# *
E
}

test_utilities() {
    expect_transcript <<'E'
$ echo -n abc >a; mkdir d; cp a b; cp a b d; chmod 640 d/b; ls -l d
-rw-r--r--     0          3 a
-rw-r-----     0          3 b
$ mkdir -x
mkdir: unknown flag -x; it knows -p
$ cp a a; cp a b nowhere; cat a d/b; echo
cp: a and a are the same file
cp: nowhere is not a folder
abcabc
$ runas 1000 cat d/b; runas 1000 "cat d/a; echo"; runas 1000 runas 0 true; runas x true
cat: d/b: Permission denied
abc
runas: cannot become user 0: Operation not permitted
runas: 'x' is not a user ID
$ rm d; rm -r d a; rm -f a; rm a; ls
rm: d: *
rm: a: No such file or directory
b
script
$ runas 7 sleep 9 & sleep 0.05; ps >processes; kill $!; kill 30000; sleep 1x
kill: 30000: No such process
sleep: '1x' is not a number of seconds
E
    expect_match processes '^ +1 +0 +0 S init$'
    expect_match processes '^ +[0-9]+ +[0-9]+ +7 S sleep$'
    expect_match processes ' R ps$'
}

run_tests
