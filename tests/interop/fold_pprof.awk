# Turns `go tool pprof -raw` into folded stacks of the default sample type, without inlined frames.

function escaped(name) {
    gsub(/;/, "\\x3b", name)
    sub(/^#/, "\\x23", name)
    return name
}

/^(Samples:|Locations|Mappings)$/ { section = $1; next }

section == "Samples:" && !column {
    for (i = 1; i <= NF; i++)
        if ($i ~ /\[dflt\]/)
            column = i
    next
}

section == "Samples:" && /^ *[0-9 ]+:/ {
    weights[++samples] = $column + 0
    locations[samples] = substr($0, index($0, ":") + 1)
}

section == "Samples:" && /process:\[/ {
    sub(/.*process:\[/, "")
    sub(/\] (thread|tid):.*/, "")
    processes[samples] = escaped($0)
}

# The last line of a location is the function that the others were inlined into.
section == "Locations" {
    if (/^ *[0-9]+: 0x/) {
        location = $1 + 0
        sub(/^[^M]*M=[0-9]+/, "")
    }
    gsub(/^ +| [^ ]*:[0-9]+ s=0.*$/, "")
    names[location] = escaped($0)
}

END {
    for (sample = 1; sample <= samples; sample++) {
        stack = processes[sample]
        for (i = split(locations[sample], ids, " "); i > 0; i--)
            stack = stack ";" names[ids[i]]
        printf "%s %.0f\n", stack, weights[sample]
    }
}
