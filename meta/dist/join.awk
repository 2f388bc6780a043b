# Joins the core's files into sonde.h or sonde.c, each header once and before those that include it.
# usage: awk -v output=sonde.h|sonde.c -v version=VERSION -v folder=kernel/sonde -f join.awk SOURCE...

function folder_of(path) {
    sub(/\/[^\/]*$/, "", path)
    return path
}

# The file that a line includes from the core, or "".
function included(line, from,    path) {
    if (line !~ /^#include "/)
        return ""
    split(line, quoted, "\"")
    path = folder_of(from) "/" quoted[2]
    while (sub(/[^\/.]+\/\.\.\//, "", path))
        continue
    return path
}

# The reading half is also built as a library, so its sources do not mark these themselves.
function is_private_prototype(line, path) {
    return output == "sonde.c" && path ~ /\/read\/.*\.h$/ && line ~ /^[a-z].*\(/ &&
        line !~ /^(static|typedef|extern) /
}

function put(line) {
    if (is_shown && (line != "" || last_line != ""))
        print line
    last_line = line
}

function put_file(path,    line, lines, count, i, status) {
    if (path in is_done)
        return
    is_done[path] = 1
    while ((status = getline line < path) > 0)
        lines[++count] = line
    if (status < 0) {
        print "cannot read " path > "/dev/stderr"
        exit 1
    }
    close(path)
    for (i = 1; i <= count; i++)
        if (included(lines[i], path))
            put_file(included(lines[i], path))
    put("")
    put("/* ======== " substr(path, length(folder) + 2) " ======== */")
    for (i = 1; i <= count; i++)
        if (!included(lines[i], path))
            put(is_private_prototype(lines[i], path) ? "static " lines[i] : lines[i])
}

function put_sources(are_readers,    i) {
    for (i = 1; i < ARGC; i++)
        if ((ARGV[i] ~ /\/read\//) == are_readers)
            put_file(ARGV[i])
}

BEGIN {
    is_shown = 1
    put("/* Sonde " version ": " output ", generated from " folder "/ by `make dist`.")
    put(" *")
    while ((getline line < "LICENSE") > 0)
        put(line == "" ? " *" : " * " line)
    put(" */")

    is_shown = output == "sonde.h"
    put_file(folder "/sonde.h")
    put("\n#if SONDE_READER")
    put_file(folder "/read/sonde_read.h")
    put("#endif")
    if (is_shown)
        exit

    is_shown = 1
    put("#include \"sonde.h\"\n")
    put("#define SONDE_ONE_FILE\n#define SONDE_INTERNAL static\n")
    put("/* Each configuration leaves some helpers unused, and they cost no code. */")
    put("#pragma GCC diagnostic ignored \"-Wunused-function\"")
    put_sources(0)
    put("\n#if SONDE_READER")
    put_sources(1)
    put("#endif")
}
