# The examples, broken on purpose.
PORT_TESTS := build/tests/ports

BROKEN_i386 := -DFAULT_ADDRESS=0x800000 -DUNMASKED=0x202
BROKEN_aarch64 := -DFAULT_ADDRESS=0x40800000 -DUNMASKED=0
WRAPPED := port_clock port_peek port_mask_interrupts port_restore_interrupts sample

TEST_TARGETS += $(PORT_TESTS)/broken-i386.elf $(PORT_TESTS)/broken-aarch64.elf
$(PORT_TESTS)/broken-%.elf: build/obj/ports/%/sonde.o tests/ports/broken.c build/ports/%.elf
	mkdir -p $(@D)
	$(call example_cc,$*) $(call example_link,$*) $(BROKEN_$*) $(WRAPPED:%=-Wl,--wrap=sonde_%) \
		$(call example_sources,$*) tests/ports/broken.c $< -o $@

TEST_TARGETS += $(PORT_TESTS)/frameless-kernel.elf $(PORT_TESTS)/frameless-core.elf
$(PORT_TESTS)/frameless-kernel.elf: build/obj/ports/i386/sonde.o
$(PORT_TESTS)/frameless-core.elf: build/dist/sonde.c
$(PORT_TESTS)/frameless-%.elf: build/ports/i386.elf
	mkdir -p $(@D)
	$(call example_cc,i386) -fomit-frame-pointer $(call example_link,i386) \
		$(call example_sources,i386) $(filter %/sonde.o %/sonde.c,$^) -o $@

# The core and its reader on the two CPUs that have no atomics, with no libgcc.
SMALL_CC_cortex-m0 := arm-linux-gnueabi-gcc -mcpu=cortex-m0 -mthumb -Wl,--defsym=CODE=0,--defsym=DATA=0x20000000
SMALL_CC_rv32imc := $(CROSS_riscv64)gcc -march=rv32imc -mabi=ilp32 -fno-omit-frame-pointer \
	-Wl,--defsym=CODE=0x80000000,--defsym=DATA=0x80100000,--no-warn-rwx-segments
SMALL_FLAGS := -std=c11 -ffreestanding -DSONDE_TIER=SONDE_TIER_TASKS -DSONDE_CLOCK_BITS=24 -DSONDE_READER=1

TEST_TARGETS += $(PORT_TESTS)/small-cortex-m0.elf $(PORT_TESTS)/small-rv32imc.elf
$(PORT_TESTS)/small-%.elf: tests/ports/small_cpu.c build/dist/sonde.c build/dist/sonde.h meta/ports/kernel.ld
	mkdir -p $(@D)
	$(SMALL_CC_$*) $(SMALL_FLAGS) $(WARNINGS) -Ibuild/dist -Os -fno-pie -fno-stack-protector -nostdlib \
		-static -no-pie -Wl,-z,noexecstack -T meta/ports/kernel.ld $(filter %.c,$^) -o $@

$(call tidy,small-cpu,tests/ports/small_cpu.c,--target=thumbv6m-none-eabi $(SMALL_FLAGS) \
	-Ikernel/sonde -include kernel/sonde/read/sonde_read.h)

$(call tidy,broken-port,tests/ports/broken.c,--target=i386-none-elf -ffreestanding -Ikernel/sonde \
	$(BROKEN_i386))
$(call tidy,teaching,$(wildcard tests/ports/teaching/*/*.c), \
	--target=riscv64-none-elf -ffreestanding -Itests/ports/teaching)
