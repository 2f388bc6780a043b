#!/usr/bin/env bash
# Go's call-frame information leaves out its frame pointers, and its threads begin in their own way.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_stacks_are_whole_and_have_no_false_root() {
    cat >app.go <<'END'
package main

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * i
	}
	return
}

//go:noinline
func middle() int { return leaf(1000000) + 1 }

func main() {
	done := make(chan int)
	go func() { done <- middle() }()
	middle()
	<-done
}
END
    local cpu unwind
    for cpu in amd64:x86_64:fp amd64:x86_64:dwarf riscv64:riscv64:dwarf; do
        unwind=${cpu##*:} cpu=${cpu%:*}
        GOARCH=${cpu%:*} go build -o app app.go
        sonde record --arch "${cpu#*:}" --unwind "$unwind" -F 10000 -- ./app
        sonde export app.sonde --to folded --user --function main.leaf | sed 's/ [0-9]*$//' >stacks
        expect_equal "$(paste -s stacks)" \
            $'app;main.main.func1;main.middle;main.leaf\tapp;runtime.main;main.main;main.middle;main.leaf'
        expect_equal "$(sonde report app.sonde --function main.leaf --json | jq .trust.broken)" 0
    done
}

run_tests
