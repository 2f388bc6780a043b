# The workload that the costs of events are measured on, by the benchmark and by the budget tests.
EVENT_LOOP := build/bench/event_loop

$(EVENT_LOOP): meta/bench/event_loop.c
	mkdir -p $(@D)
	$(CROSS_x86_64)gcc $(WARNINGS) -O2 -g -static -fno-omit-frame-pointer $< -o $@

BENCH_TARGETS += $(EVENT_LOOP)
TEST_TARGETS += $(EVENT_LOOP)
$(call tidy,event-loop,meta/bench/event_loop.c,)
