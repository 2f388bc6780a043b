# Joins the core's files into sonde.h or sonde.c, each header once and before those that include it.
# usage: awk -v output=sonde.h|sonde.c -v version=VERSION -v folder=kernel/sonde \
#            [-v recorder_only=1] -f join.awk SOURCE...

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

# What the recorder alone does without: the switches that are then off, and their files.
function is_left_out(path) {
    return recorder_only && (path ~ /\/(tasks|processes|syscalls|extensions|read)\// ||
        path ~ /\/(tasks|processes|syscalls|calls|aux_area|counters|latency|probes|providers)\.h$/)
}

function is_off(condition) {
    gsub(/SONDE_(TASKS|PROCESSES|SYSCALLS|LATENCY|PROBES|PROVIDERS|COUNTERS|AUX_AREA)/, "0", condition)
    return condition ~ /^#if (0( \|\| 0)*|0 && [^|]*|[^|(]* && 0)$/
}

# Whether a line stays, now that each #if for a switch that is off has gone with its first branch.
function stays(line,    is_own) {
    if (line ~ /^#if/) {
        is_own = is_resolved[++depth] = !dropped_at && is_off(line)
        dropped_at = is_own ? depth : dropped_at
    } else if (line ~ /^#elif/ && is_resolved[depth]) {
        print "cannot resolve an #if that has an #elif: " line > "/dev/stderr"
        exit 1
    } else if (line ~ /^#(else|endif)/) {
        is_own = is_resolved[depth]
        dropped_at = is_own ? 0 : dropped_at
        depth -= line ~ /^#endif/
    }
    return !is_own && !dropped_at
}

# A row of the table of types without its fields, which only a reader needs.
function short_row(line,    cells) {
    split(line, cells, /, */)
    return cells[1] ", " cells[2] ", " cells[3] ", " cells[4] ", " cells[5] ", " cells[6] ") \\\n"
}

# Of the format, the recorder's header has just what a port names. The rest goes into its source.
function put_format(lines, count, is_header,    i, block, is_named) {
    for (i = 1; i <= count + 1; i++) {
        if (i <= count && lines[i] != "") {
            if (lines[i] ~ /^    ROW\(/)
                block = block short_row(lines[i])
            else if (!included(lines[i], "") && lines[i] !~ /^enum sonde_record_type / &&
                     !(block ~ /\n#define SONDE_TYPES/ && lines[i] ~ /\\$/))
                block = block lines[i] "\n"
            continue
        }
        is_named = block ~ /(^|\n)(struct sonde_chunk_header \{|#define SONDE_MASK\(|#include <)/ ||
            block ~ /(^|\n)enum sonde_(clock|mode|sampling|access|signpost_kind|file_operation) /
        if (is_named == is_header && block != "")
            put(block)
        block = ""
    }
}

# The numbers of the table's rows, without the table.
function put_type_numbers(lines, count,    i, cells, row) {
    put("enum sonde_record_type {")
    for (i = 1; i <= count; i++) {
        if (lines[i] !~ /^    ROW\(/ || !split(lines[i], cells, /[(,] */))
            continue
        if (length(row " SONDE_" cells[2] " = " cells[3]) > 95) {
            put("   " row)
            row = ""
        }
        row = row " SONDE_" cells[2] " = " cells[3] ","
    }
    put("   " row "\n};\n#define SONDE_MASK_ALL UINT32_MAX\n")
}

function put_file(path,    line, lines, count, i, status) {
    if (path in is_done || is_left_out(path))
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
    if (recorder_only && path ~ /\/sonde\/sonde\.h$/)
        return
    put("")
    put("/* ======== " substr(path, length(folder) + 2) " ======== */")
    if (recorder_only && path ~ /\/(format|types)\.h$/) {
        put_format(lines, count, !has_put_header)
        if (!has_put_header && path ~ /types/)
            put_type_numbers(lines, count)
        return
    }
    for (i = 1; i <= count; i++)
        if (!included(lines[i], path) && (!recorder_only || stays(lines[i])))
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
    if (recorder_only) {
        put("\n#if SONDE_TASKS || SONDE_PROBES || SONDE_PROVIDERS || SONDE_AUX_AREA || SONDE_READER")
        put("#error \"This is the recorder alone. For more, use the sonde.c and sonde.h of the whole core\"")
    } else {
        put("\n#if SONDE_READER")
        put_file(folder "/read/sonde_read.h")
    }
    put("#endif")
    has_put_header = 1
    if (is_shown)
        exit

    is_shown = 1
    put("#include \"sonde.h\"\n")
    put("#define SONDE_ONE_FILE\n#define SONDE_INTERNAL static\n")
    put("/* Each configuration leaves some helpers unused, and they cost no code. */")
    put("#pragma GCC diagnostic ignored \"-Wunused-function\"")
    if (recorder_only) {
        put("#undef SONDE_MASK_ALL")
        delete is_done[folder "/format.h"]
        delete is_done[folder "/format/types.h"]
        put_file(folder "/format.h")
    }
    put_sources(0)
    if (recorder_only)
        exit
    put("\n#if SONDE_READER")
    put_sources(1)
    put("#endif")
}
