#!/usr/bin/env bash
# sonde view and the SVG export, as far as they can be judged without a browser.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset DISPLAY WAYLAND_DISPLAY

setup() {
    printf 'main;parse 20\nmain;solve;step 50\nmain;print;sys_write_[k] 30\n' >app.folded
    printf 'main;</script><img src=x onerror=alert(1)> 2\nmain;<!--"bad\377\357\277\277 1\n' \
        >hostile.folded
    sonde record -o split.sonde -- "$ROOT/build/tests/workloads/x86_64/split" 20
}

data_of() {
    sed -n '/^<script type="application\/json" id="data">$/{n;p;}' "$1"
}

# A stand-in for the desktop's opener, which reports its argument through a pipe.
fake_desktop() {
    mkdir bin
    mkfifo opened
    printf '#!/bin/sh\necho "$@" >"%s/opened"\n' "$PWD" >bin/xdg-open
    chmod +x bin/xdg-open
    PATH=$PWD/bin:$PATH
}

test_the_page_is_named_after_the_recording() {
    expect_status 0 sonde view "$FIXTURES/app.folded"
    expect_match stderr 'wrote app.html'
    expect_equal "$(data_of app.html | jq -r .title)" app.folded
}

test_standard_input_and_output_give_the_same_page() {
    cp "$FIXTURES/app.folded" recording
    sonde view recording -o file.html
    sonde view - -o - <recording >piped.html
    cmp file.html piped.html
}

test_the_page_refers_to_nothing_outside() {
    sonde view "$FIXTURES/app.folded"
    expect_match app.html "default-src 'none'"
    expect_no_match app.html 'https?:|src=|href=|url\(|@import|^(import|export) '
}

test_names_cannot_end_the_data() {
    sonde view "$FIXTURES/hostile.folded"
    expect_equal "$(grep -aci '</script' hostile.html)" 3
    expect_no_match hostile.html '<img|<!--'
    data_of hostile.html | jq -r '.strings[]' >names
    expect_match names '^</script><img src=x onerror=alert\(1\)>$'
    expect_match names '^<!--"bad\\xff'
}

test_code_is_included_unless_refused() {
    sonde view "$FIXTURES/split.sonde" --code 1
    data_of split.html >data
    expect_equal "$(jq '.code | length' data)" 1
    jq -r '.code[0].lines[]' data >lines
    expect_match lines 'void sixty'
    expect_between "$(jq '.code[0].instructions | length' data)" 3 100
    sonde view "$FIXTURES/split.sonde" --code 0
    expect_no_match split.html 'void sixty'
}

test_a_window_is_the_time_axis_and_is_named() {
    sonde view "$FIXTURES/split.sonde" --code 0 --from 1ms --until 3ms --user
    expect_equal "$(data_of split.html | jq -c '[.from, .until, .filter]')" \
        '[1000000,3000000," --from 1000000ns --until 3000000ns --user"]'
}

test_the_weight_option_picks_what_shows_first() {
    sonde view "$FIXTURES/split.sonde" --code 0 --weight faults
    expect_equal "$(data_of split.html | jq -r .firstWeight)" faults
}

test_a_desktop_opens_it_unless_told_not_to() {
    fake_desktop
    sonde view "$FIXTURES/app.folded" -o headless.html
    DISPLAY=:99 sonde view "$FIXTURES/app.folded" -o closed.html --no-open
    DISPLAY=:99 sonde view "$FIXTURES/app.folded" -o './-a page.html'
    expect_equal "$(timeout 60 cat opened)" "$(pwd -P)/-a page.html"
}

test_bad_input_leaves_the_old_page() {
    echo old >app.html
    head -c 100 /dev/zero >app.sonde
    expect_status 1 sonde view app.sonde
    expect_status 1 sonde view "$FIXTURES/app.folded" --base missing.sonde
    expect_match stderr missing.sonde
    expect_equal "$(cat app.html)" old
}

test_the_recording_is_never_overwritten() {
    cp "$FIXTURES/app.folded" app.html
    expect_status 2 sonde view app.html -o ./app.html
    expect_status 0 sonde view app.html
    cmp app.html "$FIXTURES/app.folded"
}

test_recordings_on_different_clocks_are_not_compared() {
    expect_status 1 sonde view --base "$FIXTURES/app.folded" "$FIXTURES/split.sonde"
    expect_match stderr clock
    [ ! -e split.html ]
}

# box_of NAME: x, y and width of its rectangle in graph.svg, and its color.
box_of() {
    sed -n "s/^<g><title>$1 (.*<rect x=\"\([^\"]*\)\" y=\"\([^\"]*\)\" width=\"\([^\"]*\)\".*fill=\"\([^\"]*\)\".*/\1 \2 \3 \4/p" graph.svg
}

test_svg_boxes_are_as_wide_as_their_share() {
    sonde export "$FIXTURES/app.folded" --to svg >graph.svg
    expect_match graph.svg '<title>solve \(50 samples, 50.00%\)'
    expect_match <(box_of main) '^12.00 94 1175.00 '
    expect_match <(box_of solve) '^12.00 76 587.00 '
    expect_match <(box_of print) '^600.00 76 351.80 #[7-b]'
    expect_match <(box_of sys_write) '^600.00 58 351.80 #f'
    expect_match <(box_of parse) '^952.80 76 234.20 '
}

test_svg_has_a_box_for_each_program() {
    sonde export "$FIXTURES/split.sonde" --to svg >graph.svg
    expect_match graph.svg '<title>split \('
    expect_between "$(box_of sixty | cut -d' ' -f3)" 500 900
}

test_svg_names_stay_text() {
    sonde export "$FIXTURES/hostile.folded" --to svg >graph.svg
    expect_no_match graph.svg '<(img|/script|!--)'
    expect_match graph.svg '&#60;!--&#34;bad\\xff&#xfffd;'
}

test_svg_of_nothing_and_of_a_deep_stack() {
    echo '{"events": []}' | sonde export - --to svg >graph.svg
    expect_match graph.svg '>0 samples'
    expect_no_match graph.svg 'nan|inf|<g>'
    echo "$(seq -s ';' -f 'level%g' 1024) 1" | sonde export - --to svg >graph.svg
    expect_equal "$(grep -c '^<g>' graph.svg)" 1025
}

run_tests
