# Bare-metal kernels for the tests of attach, extract and top.
BARE_CPUS := x86_64 i386 riscv64 aarch64 cortex-m
BARE_FLAGS := -std=c11 -O2 -g -ffreestanding -fno-pic $(WARNINGS)
BARE_LINK := -nostdlib -static -fuse-ld=lld -Wl,--build-id,-T,tests/machine/kernels/kernel.ld
BARE_x86_64 := --target=x86_64-linux-gnu -mgeneral-regs-only -Wl,--defsym=BASE=0x100000
BARE_i386 := --target=i386-linux-gnu -mgeneral-regs-only -Wl,--defsym=BASE=0x100000
BARE_riscv64 := --target=riscv64-none-elf -mcmodel=medany -mno-relax -Wl,--defsym=BASE=0x80000000
BARE_aarch64 := --target=aarch64-none-elf -mgeneral-regs-only -mstrict-align -Wl,--defsym=BASE=0x40200000
BARE_cortex-m := --target=thumbv7m-none-eabi -mcpu=cortex-m3 -Wl,--defsym=BASE=0

TEST_TARGETS += $(BARE_CPUS:%=build/tests/machine/split-%.elf)
build/tests/machine/split-%.elf: tests/machine/kernels/%.S tests/machine/kernels/split.c \
		tests/machine/kernels/kernel.ld
	mkdir -p $(@D)
	clang $(BARE_$*) $(BARE_FLAGS) $(BARE_LINK) $(filter %.S %.c,$^) -o $@

FRAGILE_FILES := $(addprefix tests/machine/kernels/,fragile.c fragile.h fragile_entry.S kernel.ld)
fragile_link = clang $(BARE_$*) $(BARE_FLAGS) $(BARE_LINK) -fno-omit-frame-pointer \
	$(filter %.S %.c,$^) -o $@
TEST_TARGETS += $(BARE_CPUS:%=build/tests/machine/fragile-%.elf)
build/tests/machine/fragile-%.elf: tests/machine/kernels/%.S $(FRAGILE_FILES)
	mkdir -p $(@D)
	$(fragile_link)

TEST_TARGETS += $(patsubst %,build/tests/machine/ported-%.elf,riscv64 cortex-m)
INTEROP_TARGETS += $(BARE_CPUS:%=build/tests/machine/ported-%.elf)
build/tests/machine/ported-%.elf: tests/machine/kernels/%.S $(FRAGILE_FILES) build/dist/sonde.c build/dist/sonde.h
	mkdir -p $(@D)
	$(fragile_link) -O1 -DPORTED -DSONDE_MAX_CPUS=1 -Ibuild/dist

TEST_TARGETS += build/tests/machine/two_modes.elf build/tests/machine/program.elf
build/tests/machine/program.elf: MOVED := -Wl,--defsym=BASE=0x80200000
build/tests/machine/two_modes.elf build/tests/machine/program.elf: build/tests/machine/%.elf: \
		tests/machine/kernels/%.S tests/machine/kernels/kernel.ld
	mkdir -p $(@D)
	clang $(BARE_riscv64) $(MOVED) $(BARE_LINK) $< -o $@

# Linked for one address, and loaded at another.
TEST_TARGETS += build/tests/machine/moved.elf
build/tests/machine/moved.elf: tests/machine/kernels/riscv64.S tests/machine/kernels/split.c \
		tests/machine/kernels/kernel.ld
	mkdir -p $(@D)
	clang $(BARE_riscv64) -Wl,--defsym=BASE=0xffffffff80000000 $(BARE_FLAGS) $(BARE_LINK) \
		-fno-omit-frame-pointer $(filter %.S %.c,$^) -o $@

MORTAL_FLAGS := -Ikernel/sonde -DSONDE_MAX_CPUS=1 -fno-omit-frame-pointer
TEST_TARGETS += build/tests/machine/mortal.elf
build/tests/machine/mortal.elf: tests/machine/kernels/i386.S tests/machine/kernels/mortal_nmi.S \
		tests/machine/kernels/mortal.c $(wildcard kernel/sonde/*.h kernel/sonde/format/*.[ch] kernel/sonde/recorder/*.[ch]) \
		kernel/sonde/self_check/self_check.c tests/machine/kernels/kernel.ld
	mkdir -p $(@D)
	clang $(BARE_i386) $(BARE_FLAGS) $(MORTAL_FLAGS) $(BARE_LINK) $(filter %.S %.c,$^) -o $@

TEST_TARGETS += build/tests/machine/on_terminal
build/tests/machine/on_terminal: tests/machine/on_terminal.c
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $< -o $@

$(call tidy,terminal,tests/machine/on_terminal.c,$(HOST_FLAGS))
$(call tidy,bare,$(wildcard tests/machine/kernels/*.c), \
	--target=i386-linux-gnu $(BARE_FLAGS) $(MORTAL_FLAGS))
