# The examples, broken on purpose; and the manual's xv6 port in a stand-in, at each of its steps.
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

# With xv6's own flags: no libgcc, no build IDs, and floating point that is off.
TEACHING := tests/ports/teaching
TEACHING_BUILD := $(PORT_TESTS)/teaching
TEACHING_PROGRAMS := init profile render compress
TEACHING_CC := $(CROSS_riscv64)gcc -Wall -Werror -O -fno-omit-frame-pointer -ggdb -gdwarf-2 \
	-march=rv64gc -mcmodel=medany -ffreestanding -fno-common -fno-stack-protector -fno-pie \
	-nostdlib -static -no-pie -Wl,--build-id=none,--no-warn-rwx-segments -T meta/ports/kernel.ld
TEACHING_FILES := $(wildcard $(TEACHING)/*/* meta/ports/xv6/*) meta/ports/kernel.ld
TEACHING_SWITCH_2 := -DSONDE_PROCESSES=1
TEACHING_SWITCH_3 := -DSONDE_SYSCALLS=1
TEACHING_PORT_1 := meta/ports/xv6/sampling.c
TEACHING_PORT_2 := $(TEACHING_PORT_1) meta/ports/xv6/processes.c
TEACHING_PORT_3 := $(TEACHING_PORT_2) meta/ports/xv6/syscalls.c

$(TEACHING_BUILD)/kernel/sonde.h: build/dist/sonde.h
	mkdir -p $(@D)
	cp $< $@

$(TEACHING_BUILD)/_%: $(TEACHING_BUILD)/kernel/sonde.h $(TEACHING_FILES)
	$(TEACHING_CC) -I$(TEACHING) -I$(@D) -Wl,--defsym=CODE=0,--defsym=DATA=0x1000 \
		$(wildcard $(TEACHING)/user/$*.c meta/ports/xv6/$*.c) $(TEACHING)/user/library.c -o $@

$(TEACHING_BUILD)/%.bin: $(TEACHING_BUILD)/_%
	$(CROSS_riscv64)objcopy -O binary $< $@

TEST_TARGETS += $(addprefix $(TEACHING_BUILD)/step-,1.elf 2.elf 3.elf)
$(TEACHING_BUILD)/step-%.elf: $(TEACHING_PROGRAMS:%=$(TEACHING_BUILD)/%.bin) build/dist/sonde.c
	cat $(TEACHING_PORT_$*) >$(@D)/profile-$*.c
	$(TEACHING_CC) $(TEACHING_SWITCH_$*) -I$(TEACHING)/kernel -Ibuild/dist -Wa,-I$(@D) \
		-DPROGRAMS='$(TEACHING_PROGRAMS)' -Wl,--defsym=CODE=0x80000000,--defsym=DATA=0x80100000 \
		$(TEACHING)/kernel/*.[cS] $(@D)/profile-$*.c meta/ports/xv6/samplevec.S \
		build/dist/sonde.c -o $@

$(call tidy,broken-port,tests/ports/broken.c,--target=i386-none-elf -ffreestanding -Ikernel/sonde \
	$(BROKEN_i386))
$(call tidy,teaching,$(wildcard $(TEACHING)/*/*.c) meta/ports/xv6/sampling.c, \
	--target=riscv64-none-elf -ffreestanding -I$(TEACHING) -I$(TEACHING)/kernel -Ikernel/sonde \
	$(TEACHING_SWITCH_3))
