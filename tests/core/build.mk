# The core on the host, in a fake kernel: under ASan and UBSan, under TSan, and optimised.
CORE_TEST_FLAGS := -std=gnu11 -Ikernel/sonde -Itests/core -DSONDE_CONFIG='"../../tests/core/config.h"'
CORE_TEST_SOURCES := $(wildcard kernel/sonde/*.c kernel/sonde/read/*.c) \
	$(filter-out %_test.c,$(wildcard tests/core/*.c))
CORE_TESTS := $(basename $(notdir $(wildcard tests/core/*_test.c)))

# $(call core_variant,NAME,FLAGS,TESTS,FOLDER)
define core_variant
build/obj/core-$(1)/%.o: %.c
	mkdir -p $$(@D)
	$$(CC) $$(CORE_TEST_FLAGS) $$(WARNINGS) $(2) -MMD -MP -c $$< -o $$@

$(3:%=$(4)/%): $(4)/%: build/obj/core-$(1)/tests/core/%.o \
		$(CORE_TEST_SOURCES:%.c=build/obj/core-$(1)/%.o)
	mkdir -p $$(@D)
	$$(CC) $(2) -pthread $$^ -o $$@
endef

# -Os keeps the hooks from being compiled once for each event, and is the quicker to build.
CORE_SANITIZED := $(filter-out threads_test every_instruction_test,$(CORE_TESTS))
CORE_THREAD_FLAGS := -Os -g -fsanitize=thread -fno-omit-frame-pointer -Wno-tsan
$(eval $(call core_variant,sanitized,$(SANITIZE),$(CORE_SANITIZED),build/tests/core))
$(eval $(call core_variant,threads,$(CORE_THREAD_FLAGS),threads_test,build/tests/core))
$(eval $(call core_variant,optimised,-O2 -g -mno-red-zone,every_instruction_test,build/tests/core))

TEST_TARGETS += $(CORE_TESTS:%=build/tests/core/%)
$(call tidy,core-tests,$(wildcard tests/core/*.c),$(CORE_TEST_FLAGS))
