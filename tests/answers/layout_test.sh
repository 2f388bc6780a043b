#!/bin/bash
# The sums and the look of reports, on folded stacks that are small enough to add up by hand.
# shellcheck source=tests/answers/answers.sh
source "$(dirname "$0")/answers.sh"

STACKS=$FIXTURES/stacks.folded
HOSTILE=$FIXTURES/hostile.folded

setup() {
    printf '%s\n' 'main;walk;walk;walk;leaf 40' 'main;walk 10' 'main;draw;leaf 30' \
        'main;draw;write;copy_[k] 20' >"$STACKS"
    {
        printf 'main;a\033[2Jb\007;\302\233x;bad\377 5\n'
        printf 'main;%0300d 4\n' 0 | tr 0 n
        printf 'main;漢字%.0s' {1..60}
        printf ' 3\nmain;a|b<i> 2\n'
    } >"$HOSTILE"
}

# on_a_terminal COMMAND: what it shows there.
on_a_terminal() {
    TERM=xterm script -qec "stty cols 50; $1" /dev/null </dev/null | tr -d '\r'
}

test_recursion_counts_once_in_a_total() {
    expect_equal "$(ask '[.functions[] | [.name, .self, .total]]' report "$STACKS")" \
        '[["leaf",70,70],["copy",20,20],["walk",10,50],["main",0,100],["draw",0,50],["write",0,20]]'
    expect_equal "$(ask '[.functions[].name]' report "$STACKS" --sort total --limit 2)" '["main","leaf"]'
}

test_tree() {
    LC_ALL=C.UTF-8 sonde report "$STACKS" --tree | sed 1,4d >tree
    diff - tree <<'END'
 Total         Self  Samples  Function
100.0%  ±1.8   0.0%      100  main
 50.0%  ±9.6   0.0%       50  ├ draw
 30.0%  ±8.8  30.0%       30  │ ├ leaf
 20.0%  ±7.8   0.0%       20  │ └ write
 20.0%  ±7.8  20.0%       20  │   └ copy [k]
 50.0%  ±9.6  10.0%       50  └ walk
 40.0%  ±9.4   0.0%       40    └ walk
 40.0%  ±9.4   0.0%       40      └ walk
 40.0%  ±9.4  40.0%       40        └ leaf
END
}

test_trees_from_one_function() {
    local shape='[(.tree // .callers)[] | "\(.depth) \(.name) \(.total)"] | join(", ")'
    expect_equal "$(ask "$shape" report "$STACKS" --tree 'wa*')" \
        '0 walk 50, 1 walk 40, 2 walk 40, 3 leaf 40'
    expect_equal "$(ask "$shape" report "$STACKS" --callers leaf)" \
        '0 leaf 70, 1 walk 40, 2 walk 40, 3 walk 40, 4 main 40, 1 draw 30, 2 main 30'
    expect_equal "$(ask "$shape" report "$STACKS" --callers draw)" '0 draw 50, 1 main 50'
    expect_equal "$(ask "$shape" report "$STACKS" --tree --min-share 45%)" \
        '0 main 100, 1 draw 50, 1 walk 50'
    sonde report "$STACKS" --callers nothing >text
    expect_match text "No function here matches 'nothing'"
}

test_a_branch_of_just_the_least_share_is_kept() {
    printf '%s\n' 'a 87' 'b 7' 'c 6' >flat.folded
    expect_equal "$(ask '[.tree[].name]' report flat.folded --tree --min-share 7%)" '["a","b"]'
}

test_a_sentence_after_a_markdown_table_is_no_row() {
    sonde report "$STACKS" --tree --min-share 45% --markdown >text
    expect_equal "$(grep -B 1 '^Branches under' text | tr '\n' '|' | cut -c 1-9)" '|Branches'
}

test_a_deep_tree_fits_and_keeps_its_names() {
    echo "$(seq -f 'f%g' -s ';' 1024) 1" >deep.folded
    COLUMNS=80 sonde report deep.folded --tree >tree
    expect_match tree ' f1024$'
    expect_between "$(wc -L <tree)" 1 80
}

test_output_fits_the_terminal() {
    local width view
    for width in 40 61 80; do
        for view in --by=function --by=stack --tree --callers; do
            COLUMNS=$width LC_ALL=C.UTF-8 sonde report "$HOSTILE" "$view" >text
            expect_between "$(LC_ALL=C.UTF-8 wc -L <text)" 1 "$width"
        done
    done
    on_a_terminal "NO_COLOR=1 '$SONDE' report '$HOSTILE'" >shown
    expect_between "$(LC_ALL=C.UTF-8 wc -L <shown)" 41 50
}

test_a_pipe_gets_whole_names() {
    sonde report "$HOSTILE" >text
    expect_match text 'n{300}'
}

test_colour_is_for_terminals_that_want_it() {
    on_a_terminal "'$SONDE' report '$STACKS'" >coloured
    expect_match coloured $'\033\\[36mcopy'
    on_a_terminal "NO_COLOR=1 '$SONDE' report '$STACKS'" >plain
    expect_match plain copy
    expect_no_match plain $'\033'
}

test_control_characters_never_reach_the_terminal() {
    local view
    for view in --by=function --by=stack --tree --callers --markdown; do
        sonde report "$HOSTILE" "$view" >text
        expect_match text 'x1b'
        expect_no_match text $'[\033\007\377]|\302\233'
    done
    expect_match text 'a\\\|b\\<i\\>'
    expect_equal "$(ask '.functions[0].self' report "$HOSTILE")" 5
}

test_head_ends_it_quietly() {
    seq -f 'main;function_%g 1' 20000 >many.folded
    sonde report many.folded 2>stderr | head -n 1 >first
    expect_match first '^20,000 samples'
    expect_equal "$(cat stderr)" ''
}

test_no_output_replaces_its_input() {
    cp "$STACKS" input
    echo 'lost <= 0' | tee budgets >expected
    expect_status 2 sonde export input --to svg -o ./input
    expect_status 2 sonde check budgets input --junit -o input
    expect_status 2 sonde check budgets input --tap -o budgets
    cmp input "$STACKS"
    cmp budgets expected
}

test_binary_output_is_kept_off_the_terminal() {
    local command
    for command in pack extract 'export --to pprof'; do
        on_a_terminal "'$SONDE' $command '$STACKS' -o -; echo status \$?" >shown
        expect_match shown 'is a binary format'
        expect_match shown '^status 2$'
    done
}

test_contradictory_options_are_usage_errors() {
    expect_status 2 sonde report "$STACKS" --event lost
    expect_status 2 sonde report "$STACKS" --tree --memory
    expect_status 2 sonde report "$STACKS" --tree --by line
    expect_status 2 sonde report "$STACKS" --waits --weight live
    expect_status 2 sonde report "$STACKS" --weight live --event syscall
    expect_status 2 sonde report "$STACKS" main
    expect_status 2 sonde report "$STACKS" --by thred
    expect_match stderr thread
}

run_tests
