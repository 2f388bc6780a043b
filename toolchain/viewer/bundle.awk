# Joins JavaScript modules into one script, each in a scope of its own, and runs `main`.
# It knows the two forms that the page uses: `import { a, b } from "path";` and `export KIND NAME`.

# The file that an import in the present module names.
function resolve(path,    folder) {
    folder = FILENAME
    sub(/[^\/]*$/, "", folder)
    sub(/^\.\//, "", path)
    while (sub(/^\.\.\//, "", path))
        sub(/[^\/]*\/$/, "", folder)
    return folder path
}

function end_module() {
    if (NR > 1)
        print "return {" exported " };\n};"
    exported = ""
}

BEGIN {
    print "\"use strict\";\nconst modules = {}, loaded = {};"
    print "const load = (name) => (loaded[name] ??= modules[name]());"
}

FNR == 1 {
    end_module()
    print "modules[\"" FILENAME "\"] = () => {"
}

/^import / { sub(/^import/, "const") }

/^(const [{].*)?[}] from ".*";$/ {
    split($0, quoted, "\"")
    sub(/ from ".*/, " = load(\"" resolve(quoted[2]) "\");")
}

/^export / {
    name = $3
    sub(/[^A-Za-z0-9_].*/, "", name)
    exported = exported " " name ","
    sub(/^export /, "")
}

{ print }

END {
    end_module()
    print "load(\"" main "\");"
}
