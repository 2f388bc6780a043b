# Small kernels that use the core as anyone would: as sonde.c and sonde.h. `make ports` builds them.
EXAMPLES := i386 aarch64 cortex-m3 cortex-m3-rtos
EXAMPLE_KERNELS := $(EXAMPLES:%=build/ports/%.elf)

EXAMPLE_CC_i386 := $(CROSS_x86_64)gcc -m32 -mgeneral-regs-only -fcf-protection=none -fno-omit-frame-pointer
EXAMPLE_CC_aarch64 := aarch64-linux-gnu-gcc -mgeneral-regs-only -mstrict-align -fno-omit-frame-pointer
EXAMPLE_CC_cortex-m3 := arm-linux-gnueabi-gcc -mcpu=cortex-m3 -mthumb
EXAMPLE_CC_cortex-m3-rtos := $(EXAMPLE_CC_cortex-m3)
EXAMPLE_LAYOUT_i386 := CODE=0x100000,--defsym=DATA=0x200000
EXAMPLE_LAYOUT_aarch64 := CODE=0x40200000,--defsym=DATA=0x40300000
EXAMPLE_LAYOUT_cortex-m3 := CODE=0,--defsym=DATA=0x20000000
EXAMPLE_LAYOUT_cortex-m3-rtos := $(EXAMPLE_LAYOUT_cortex-m3)

example_language = -std=c11 -ffreestanding -Ibuild/dist -Imeta/ports/$(1) -DSONDE_CONFIG='"sonde_config.h"'
example_cc = $(EXAMPLE_CC_$(1)) $(call example_language,$(1)) $(WARNINGS) -Os -g -fno-pie \
	-fno-stack-protector -nostdlib -static -no-pie
example_link = -Wl,--defsym=$(EXAMPLE_LAYOUT_$(1)),-z,noexecstack,-z,max-page-size=4096 -T meta/ports/kernel.ld
example_sources = $(wildcard meta/ports/$(1)/*.[cS]) meta/ports/workload.c
EXAMPLE_FILES := $(wildcard meta/ports/*.* $(EXAMPLES:%=meta/ports/%/*))

.PHONY: ports
ports: $(EXAMPLE_KERNELS)
TEST_TARGETS += $(EXAMPLE_KERNELS)

build/obj/ports/%/sonde.o: $(DIST_CORE) meta/ports/%/sonde_config.h
	mkdir -p $(@D)
	$(call example_cc,$*) -c build/dist/sonde.c -o $@

$(EXAMPLE_KERNELS): build/ports/%.elf: build/obj/ports/%/sonde.o $(EXAMPLE_FILES)
	mkdir -p $(@D)
	$(call example_cc,$*) $(call example_link,$*) $(call example_sources,$*) $< -o $@

example_tidy = $(call tidy,port-$(1),$(filter %.c,$(call example_sources,$(1))), \
	--target=$(2) $(subst build/dist,kernel/sonde,$(call example_language,$(1))))
$(call example_tidy,i386,i386-none-elf)
$(call example_tidy,aarch64,aarch64-none-elf)
$(call example_tidy,cortex-m3,thumbv7m-none-eabi)
$(call example_tidy,cortex-m3-rtos,thumbv7m-none-eabi)
