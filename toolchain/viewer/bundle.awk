# Joins JavaScript modules into one script, each in a scope of its own, and runs main.js.
# It knows the two forms that the page uses: `import { a, b } from "path";` and `export KIND NAME`.
# A module goes by its file's name, so names are unique across folders.

function last_part(path) {
    sub(/.*\//, "", path)
    return path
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
    print "modules[\"" last_part(FILENAME) "\"] = () => {"
}

/^import / { sub(/^import/, "const") }

/^(const \{.*)?\} from ".*";$/ {
    split($0, quoted, "\"")
    sub(/ from ".*/, " = load(\"" last_part(quoted[2]) "\");")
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
    print "load(\"main.js\");"
}
