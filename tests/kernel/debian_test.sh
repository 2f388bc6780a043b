#!/usr/bin/env bash
# Programs that nobody here wrote run unchanged, give the host's output, and miss no syscall.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# expect_as_on_host PROGRAM ARGUMENTS [OPTION]...: files in the case's folder go along.
expect_as_on_host() {
    local program arguments=$2 file inputs=()
    program=$(command -v "$1") || fail "$1 is missing"
    shift 2
    for file in input.*; do
        [ ! -e "$file" ] || inputs+=(--add "$file")
    done
    expect_status 0 sonde boot --add "$program" "${inputs[@]}" "$@" -c "${program##*/} $arguments"
    expect_no_match stderr .
    LC_ALL=C sh -c "$program $arguments" >expected
    expect_match expected .
    diff expected stdout
}

test_busybox() {
    cat >input.sh <<'END'
set -e
cd "$(busybox mktemp -d)" && busybox --install -s . && PATH=$PWD
awk 'BEGIN { for (i = 0; i < 2000; i++) print i * 7919 % 2003, i / 8 }' >numbers
sort -n numbers | gzip >numbers.gz
gzip -dc numbers.gz | sha256sum
mkdir -p tree/branch && cp numbers tree/branch/leaf && ln -s branch/leaf tree/link
tar cf - tree | (mkdir copy && cd copy && tar xf -)
mv copy/tree moved && find moved | sort && wc moved/link && rm -r moved
trap 'echo caught' USR1 && kill -USR1 $$
sleep 100 & kill $!
wait $! 2>/dev/null || echo "ended with $?"
yes | head -n 2 >/dev/stdout | cat
echo "$(printf '%s\n' b a | sed s/a/c/ | xargs echo)"
rm -r "$PWD"
END
    expect_as_on_host busybox 'sh input.sh'
}

test_sqlite3() {
    cat >input.sql <<'END'
create table t(id integer primary key, value real, name text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000)
    insert into t select i, i * 0.37, printf('%x', i * 7919 % 1009) from n;
create index by_name on t(name);
begin; delete from t; rollback;
delete from t where id % 3 = 0;
vacuum;
select name, count(*), sum(value) from t group by name order by 3 desc limit 5;
pragma integrity_check;
END
    expect_as_on_host sqlite3 '-init /dev/null test.db <input.sql' --out out
}

test_lua() {
    cat >input.lua <<'END'
local words = {}
for i = 1, 5000 do words[i] = ("%x"):format(i * 7919 % 10007) end
table.sort(words)
local name = os.tmpname()
assert(io.open(name, "w")):write(table.concat(words, "\n")):close()
print(#io.open(name):read("a"), words[2500], math.sin(1), os.remove(name))
print(pcall(error, "thrown"))
print(io.popen("echo from a child"):read("l"), os.execute("exit 3"))
END
    expect_as_on_host lua5.4 input.lua --cpus 8
}

test_compiler_output_of_every_kind() {
    cat >app.c <<'END'
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    double *values = realloc(calloc(1 << 16, sizeof *values), sizeof *values << 17);
    values[1 << 16] = sqrt(argc);
    return printf("%s %f\n", argv[1], values[0] + values[1 << 16]) < 0;
}
END
    gcc app.c -lm -o plain
    gcc app.c -lm -no-pie -o fixed
    gcc app.c -lm -static-pie -o static-pie
    musl-gcc app.c -o musl
    musl-gcc app.c -static -o musl-static
    local program options=() commands=
    for program in plain fixed static-pie musl musl-static; do
        options+=(--add "$program")
        commands+="$program $program; "
        "./$program" "$program"
    done >expected
    expect_status 0 sonde boot "${options[@]}" -c "$commands"
    expect_no_match stderr .
    diff expected stdout
}

run_tests
