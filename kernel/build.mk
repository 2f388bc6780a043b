# The reference kernel, for ARCH: every source under kernel/ but those of other CPUs.
KERNEL := $(GUEST_IMAGE)/kernel.elf
kernel_sources = $(sort $(shell find kernel -name '*.[cS]' \
	-not -path '*/$(filter-out $(1),x86_64 riscv64)/*'))
KERNEL_OBJECTS := $(patsubst %,$(GUEST_OBJ)/%.o,$(call kernel_sources,$(ARCH)))

kernel_language = -std=gnu11 -ffreestanding -Ikernel -Ikernel/sonde -Ikernel/arch/$(1) \
	-DSONDE_CONFIG='"profiling/sonde_config.h"'
KERNEL_FLAGS_x86_64 := -mcmodel=kernel -mno-red-zone -mgeneral-regs-only -fcf-protection=none
KERNEL_FLAGS_riscv64 := -mcmodel=medany -march=rv64imac_zicsr_zifencei -mabi=lp64
KERNEL_FLAGS := $(call kernel_language,$(ARCH)) $(KERNEL_FLAGS_$(ARCH)) $(WARNINGS) -O2 -g \
	-fno-omit-frame-pointer -fasynchronous-unwind-tables -fno-pie -fno-stack-protector \
	-fno-strict-aliasing $(call for_gcc,-fno-tree-loop-distribute-patterns) -U_FORTIFY_SOURCE

GUEST_TARGETS += $(KERNEL) $(GUEST_IMAGE)/kernel.symbols

# What `profile --probe` reads in the guest. The debugging strings tell it what was inlined.
$(GUEST_IMAGE)/kernel.symbols: $(KERNEL)
	$(CROSS_$(ARCH))objcopy --only-keep-debug --wildcard --strip-symbol='.L*' \
		-R '.debug_*' -R '!.debug_str' $< $@

$(KERNEL): $(KERNEL_OBJECTS) $(GUEST_OBJ)/kernel/syscall_names.o kernel/boot/kernel.ld \
		kernel/arch/$(ARCH)/layout.ld
	mkdir -p $(@D)
	$(GUEST_CC) $(KERNEL_FLAGS_$(ARCH)) -nostdlib -static -Lkernel/arch/$(ARCH) \
		-T kernel/boot/kernel.ld -Wl,--build-id=sha1,-z,max-page-size=4096,-z,noexecstack \
		$(filter %.o,$^) -o $@

$(KERNEL_OBJECTS): $(GUEST_OBJ)/%.o: %
	mkdir -p $(@D)
	$(GUEST_CC) $(KERNEL_FLAGS) -MMD -MP -c $< -o $@

# The name of each Linux syscall, for the message about one that is missing here.
$(GUEST_OBJ)/kernel/syscall_names.o: kernel/syscall/syscall.h
	mkdir -p $(@D)
	{ echo '#include "syscall/syscall.h"'; \
	  echo 'const char *const syscall_names[SYSCALL_LIMIT] = {'; \
	  echo '#include <asm/unistd.h>' | $(GUEST_CC) -E -dM - | sort | \
		sed -nE '/_syscalls? /d; s/^.define __NR_([a-z0-9_]+) .*/[__NR_\1] = "\1",/p'; \
	  echo '};'; } | $(GUEST_CC) $(KERNEL_FLAGS) -x c -c - -o $@

$(call tidy,kernel,$(filter %.c,$(call kernel_sources,x86_64)), \
	--target=x86_64-linux-gnu $(call kernel_language,x86_64))
$(call tidy,kernel-riscv64,$(wildcard kernel/*/riscv64/*.c), \
	--target=riscv64-linux-gnu $(call kernel_language,riscv64))
