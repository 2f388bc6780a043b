# An example over `sonde script --json`: who calls a function, and in how many samples.
#
#     sonde script app.sonde --json --event sample | jq -nr --arg name malloc -f callers.jq

reduce inputs as $event ({};
    [$event.stack[].function] as $names
    # The outermost call, so that recursion counts once.
    | ($names[:-1] | indices($name) | last) as $at
    | if $at then .[$names[$at + 1]] += ($event.count // 1) else . end)
| to_entries | sort_by(-.value)[] | "\(.value) \(.key)"
