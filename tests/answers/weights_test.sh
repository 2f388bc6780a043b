#!/bin/bash
# An input's own weights keep their unit and fractions through every command.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

# dump WEIGHT... -- 'FUNCTION SAMPLES AMOUNT[,AMOUNT]'...: each weight is 'NAME UNIT DECIMALS COUNTED'.
dump() {
    jq -n '$ARGS.positional | index("--") as $at | (.[$at + 1:] | map(split(" "))) as $rows | {
        sonde: {version: 1, frames: ($rows | map({function: .[0]})), weights: (.[:$at] | map(split(" ") |
            {name: .[0], unit: .[1], decimals: (.[2] | tonumber), counted: (.[3] == "counted")}))},
        events: [$rows | to_entries[] | {type: "sample", stack: [.key], count: (.value[1] | tonumber),
            amounts: (.value[2] | split(",") | map(tonumber))}]}' --args -- "$@"
}

CYCLES=$FIXTURES/cycles.json COUNTED=$FIXTURES/counted.json JOULES=$FIXTURES/joules.json
TRACED=('instructions instructions 0 counted' 'calls calls 0 counted')

setup() {
    dump 'cycles cycles 0 sampled' -- 'hot 25 3000000' 'cold 75 1000000' >cycles.json
    dump "${TRACED[@]}" -- 'hot 1 900,2' 'cold 1 100,8' >counted.json
    dump 'joules count 3 counted' -- 'hot 1 1234500' 'cold 1 5' >joules.json
}

test_shares_come_from_weights_and_errors_from_the_number_of_samples() {
    # Wilson's interval for 75 of 100 is 65.7% to 82.5%.
    expect_equal "$(ask '[.weight, .unit, .counted, .total] + (.functions[0] |
        [.name, .self_share, (.self_error * 1000 | round)])' report "$CYCLES")" \
        '["cycles","cycles",false,4000000,"hot",0.75,84]'
    expect_equal "$(ask '.functions[0] | [.name, .self]' report "$CYCLES" --weight samples)" '["cold",75]'
    expect_equal "$(ask '[.weight, .unit, .counted]' info "$CYCLES")" '["cycles","cycles",false]'
}

test_counted_weights_have_no_error() {
    local view
    for view in --by={function,stack,thread} --tree; do
        expect_equal "$(ask '[.unit, .counted, ([.. | objects | keys[] | select(test("error"))] | length)]' \
            report "$COUNTED" "$view")" '["instructions",true,0]'
    done
    sonde report "$COUNTED" --weight calls >text
    expect_match text '^ *80.0% +80.0% +8 +cold'
    expect_match text ' Calls '
    expect_status 1 sonde report "$CYCLES" --weight calls
    expect_match stderr 'does not count calls'
    expect_status 2 sonde report "$CYCLES" --weight cylces
    expect_match stderr "did you mean 'cycles'"
}

test_fractions_survive() {
    expect_equal "$(ask '[.total, .functions[].self]' report "$JOULES")" '[1234.505,1234.5,0.005]'
    sonde report "$JOULES" >text
    expect_match text ' 1,234\.5 +hot'
    expect_equal "$(sonde export "$JOULES" --to folded | xargs)" 'cold 0.005 hot 1234.5'
    expect_equal "$(sonde export "$JOULES" --to speedscope | jq -c .profiles[0].weights)" '[1234.5,0.005]'
    expect_status 0 sonde export "$JOULES" --to pprof -o out.pb.gz
    expect_match stderr 'multiplied by 1,000'
}

test_exports_keep_the_unit() {
    sonde export "$COUNTED" --to json -o again.json
    diff <(sonde report "$COUNTED" --weight calls) <(sonde report again.json --weight calls)
    expect_equal "$(sonde export "$COUNTED" --to folded --weight calls | xargs)" 'cold 8 hot 2'
    expect_equal "$(sonde export "$CYCLES" --to speedscope | jq -r .weight.unit)" cycles
    sonde export "$CYCLES" --to svg | grep -q '3,000,000 cycles'
    sonde export "$CYCLES" --to pprof | gzip -d | grep -aq cycles
    sonde export "$CYCLES" --to perf -o perf.data
    expect_match perf.data cycles
    sonde script "$CYCLES" >text
    expect_match text ' 3000000 cycles:'
    sonde view "$COUNTED" -o - | grep -A 1 'id="data"' | tail -n 1 >page.json
    expect_equal "$(jq -c '.firstWeight as $first | .weights[] | select(.name == $first) |
        [.unit, .isSampled]' page.json)" '["instructions",false]'
}

test_diff_and_check_use_the_default_weight() {
    dump "${TRACED[@]}" -- 'hot 1 901,2' 'cold 1 100,9' >more.json
    expect_equal "$(ask '[.cost | .unit, .exact, .change, .functions[0].real] + [.calls.change]' \
        diff "$COUNTED" more.json)" '["instructions",true,1,true,1]'
    expect_status 1 sonde diff "$COUNTED" more.json --fail-above 0.09%
    expect_status 0 sonde diff "$COUNTED" more.json --fail-above 0.1%
    expect_status 1 sonde diff "$COUNTED" "$CYCLES"
    expect_match stderr 'the old one weighs instructions.* the new one cycles'
    dump 'joules count 1 counted' -- 'hot 1 12346' >coarse.json
    expect_equal "$(ask .cost.change diff "$JOULES" coarse.json)" 0.095
    echo 'share hot <= 80%' >budgets
    expect_equal "$(ask .budgets[0].measured check budgets "$CYCLES")" 0.75
    expect_equal "$(ask .budgets[0].verdict check budgets "$COUNTED")" over
}

run_tests
