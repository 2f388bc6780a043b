# The workload that the costs of events are measured on, by the benchmark and by the budget tests.
EVENT_LOOP := build/bench/event_loop

$(EVENT_LOOP): meta/bench/event_loop.c
	mkdir -p $(@D)
	$(CROSS_x86_64)gcc $(WARNINGS) -O2 -g -static -fno-omit-frame-pointer $< -o $@

BENCH_TARGETS += $(EVENT_LOOP)
TEST_TARGETS += $(EVENT_LOOP)
$(call tidy,event-loop,meta/bench/event_loop.c,)

# A plain port of the two files, built for size, in which the hooks count their own instructions.
PLAIN_PORTS := build/bench/plain-cortex-m3.elf build/bench/plain-riscv64.elf
LATENCY_PORTS := $(PLAIN_PORTS:build/bench/plain-%=build/bench/plain-latency-%)
PLAIN_FLAGS := -std=gnu11 -ffreestanding -DSONDE_TIER=SONDE_TIER_TASKS -DSONDE_MAX_CPUS=1 -DSONDE_LEVELS=1
PLAIN_CC_cortex-m3 := arm-linux-gnueabi-gcc -mcpu=cortex-m3 -mthumb -DSONDE_CLOCK_BITS=32 \
	-Wl,--defsym=CODE=0,--defsym=DATA=0x20000000
PLAIN_CC_riscv64 := $(CROSS_riscv64)gcc -mcmodel=medany -fno-omit-frame-pointer \
	-Wl,--defsym=CODE=0x80000000,--defsym=DATA=0x80100000,--no-warn-rwx-segments

$(LATENCY_PORTS): PLAIN_FLAGS += -DSONDE_LATENCY=1
$(PLAIN_PORTS) $(LATENCY_PORTS): build/bench/plain-%.elf: $(wildcard meta/bench/plain_port/*) build/dist/sonde.c \
		build/dist/sonde.h meta/ports/kernel.ld
	mkdir -p $(@D)
	$(PLAIN_CC_$(*:latency-%=%)) $(PLAIN_FLAGS) $(WARNINGS) -Ibuild/dist -Os -g -fno-pie -fno-stack-protector \
		-nostdlib -static -no-pie -Wl,-z,noexecstack -T meta/ports/kernel.ld $(filter %.c,$^) -o $@

BENCH_TARGETS += $(PLAIN_PORTS) $(LATENCY_PORTS)
TEST_TARGETS += $(PLAIN_PORTS) build/bench/plain-latency-cortex-m3.elf
$(call tidy,plain-port,$(wildcard meta/bench/plain_port/*.c), \
	--target=riscv64-none-elf $(PLAIN_FLAGS) -Ikernel/sonde)
