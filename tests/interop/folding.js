// Prints stacks that another reader found as folded lines, for comparing with Sonde's own.

/** The escapes of `sonde export --to folded`. */
function escape(name) {
    return name.replace(/^#|[;\n]/g, (c) => "\\x" + c.charCodeAt(0).toString(16).padStart(2, "0"));
}

export function printStack(names, weight) {
    console.log(`${names.map(escape).join(";")} ${weight}`);
}
