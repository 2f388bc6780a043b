# Programs that test the reference kernel, built by plain gcc with glibc for each CPU.
KERNEL_TEST_SOURCES := $(wildcard tests/kernel/programs/*.c)
KERNEL_TEST_FLAGS := -std=gnu11 -D_GNU_SOURCE -Itests -Ikernel/sonde

TEST_TARGETS += riscv64

define kernel_test_rules
TEST_TARGETS += $(KERNEL_TEST_SOURCES:tests/kernel/programs/%.c=build/tests/kernel/$(1)/%) \
	build/tests/kernel/$(1)/threads-dynamic

build/obj/$(1)/tests/kernel/%.o: tests/kernel/programs/%.c
	mkdir -p $$(@D)
	$(CROSS_$(1))gcc $(KERNEL_TEST_FLAGS) $(WARNINGS) -U_FORTIFY_SOURCE -O1 -MMD -MP -c $$< -o $$@

build/tests/kernel/$(1)/%-dynamic: build/obj/$(1)/tests/kernel/%.o
	mkdir -p $$(@D)
	$(CROSS_$(1))gcc -pthread $$< -lm -o $$@

build/tests/kernel/$(1)/%: build/obj/$(1)/tests/kernel/%.o
	mkdir -p $$(@D)
	$(CROSS_$(1))gcc -static -pthread $$< -lm -o $$@
endef
$(foreach cpu,x86_64 riscv64,$(eval $(call kernel_test_rules,$(cpu))))

$(call tidy,kernel-tests,$(KERNEL_TEST_SOURCES),$(KERNEL_TEST_FLAGS))
