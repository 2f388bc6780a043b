# Kernels whose counts are known, for the tests of `sonde trace`. None has frame pointers or debug
# information. Each is linked three ways: with no timer, preempted, and with copied trap frames.
TRACED_CPUS := x86_64 i386 riscv64 riscv32 aarch64 arm thumb cortex-m
TRACED_x86_64 = $(BARE_x86_64) -mretpoline -mno-red-zone tests/tracer/kernels/x86_64.S
TRACED_i386 = $(BARE_i386) tests/tracer/kernels/i386.S
TRACED_riscv64 = $(BARE_riscv64) tests/tracer/kernels/riscv.S
TRACED_riscv32 = $(subst riscv64,riscv32,$(BARE_riscv64)) tests/tracer/kernels/riscv.S
TRACED_aarch64 = $(BARE_aarch64) tests/tracer/kernels/aarch64.S
TRACED_arm = --target=armv7a-none-eabi -mcpu=cortex-a15 -mfpu=none -mno-unaligned-access \
	-Wl,--defsym=BASE=0x40200000 tests/tracer/kernels/arm.S
TRACED_thumb = $(TRACED_arm) -mthumb
TRACED_cortex-m = $(BARE_cortex-m) tests/tracer/kernels/cortex-m.S
TRACED_FILES := $(wildcard tests/tracer/kernels/* tests/machine/kernels/*.S tests/machine/kernels/*.ld)

# $(call traced_kernel,NAME,CPUS,PREEMPTS,COPIES)
define traced_kernel
TEST_TARGETS += $(2:%=build/tests/tracer/$(1)-%.elf)
$(2:%=build/tests/tracer/$(1)-%.elf): build/tests/tracer/$(1)-%.elf: $(TRACED_FILES)
	mkdir -p $$(@D)
	clang $$(TRACED_$$*) $$(BARE_FLAGS) -g0 -fomit-frame-pointer $$(BARE_LINK) \
		-Wl,--defsym=PREEMPTS=$(3),--defsym=COPIES=$(4) tests/tracer/kernels/tasks.c -o $$@
endef
$(eval $(call traced_kernel,calm,$(TRACED_CPUS),0,0))
$(eval $(call traced_kernel,preempted,$(TRACED_CPUS),1,0))
$(eval $(call traced_kernel,copying,riscv64,1,1))

$(call tidy,traced,$(wildcard tests/tracer/kernels/*.c),--target=riscv64-none-elf $(BARE_FLAGS))

TRACED_PROGRAMS := $(addprefix build/tests/tracer/,workload workload-static linux_init)
TEST_TARGETS += $(TRACED_PROGRAMS)
BENCH_TARGETS += $(TRACED_PROGRAMS)
build/tests/tracer/workload build/tests/tracer/workload-static: tests/tracer/workload.c
build/tests/tracer/linux_init: tests/tracer/linux_init.c
$(TRACED_PROGRAMS):
	mkdir -p $(@D)
	$(CROSS_x86_64)gcc -O2 -g $(WARNINGS) $(if $(filter %/workload,$@),,-static) $^ -o $@

$(call tidy,traced_programs,$(wildcard tests/tracer/*.c),-Wno-unknown-attributes)

SANITIZED_PLUGINS := $(foreach interface,1 2 7,build/tests/tracer/sanitized-$(interface).so)
INTEROP_TARGETS += $(SANITIZED_PLUGINS)
$(SANITIZED_PLUGINS): build/tests/tracer/sanitized-%.so: $(call sources_in,toolchain/plugin) \
		$(addprefix toolchain/libsonde/base/,map.c memory.c) toolchain/machine/tracer/trace.h \
		$(wildcard toolchain/plugin/*.h toolchain/plugin/*/*.h)
	mkdir -p $(@D)
	gcc $(HOST_FLAGS) $(SANITIZE) -DINTERFACE=$* -fPIC -shared $(filter %.c,$^) -o $@
