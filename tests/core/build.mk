# The core on the host, in a fake kernel: under ASan and UBSan, under TSan, and optimised.
CORE_TEST_FLAGS := -std=gnu11 -Ikernel/sonde -Itests/core -DSONDE_CONFIG='"../../tests/core/config.h"'
CORE_TEST_SOURCES := $(wildcard kernel/sonde/*/*.c) \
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

CORE_SANITIZED := $(filter-out threads_test every_instruction_test,$(CORE_TESTS))
CORE_KERNEL_FLAGS := -O2 -g -mno-red-zone -fno-omit-frame-pointer
CORE_THREAD_FLAGS := -O1 -g -fsanitize=thread -fno-omit-frame-pointer -Wno-tsan
$(eval $(call core_variant,sanitized,$(SANITIZE),$(CORE_SANITIZED),build/tests/core))
$(eval $(call core_variant,threads,$(CORE_THREAD_FLAGS),threads_test,build/tests/core))
$(eval $(call core_variant,optimised,$(CORE_KERNEL_FLAGS),every_instruction_test,build/tests/core))

TEST_TARGETS += $(CORE_TESTS:%=build/tests/core/%)
$(call tidy,core-tests,$(wildcard tests/core/*.c),$(CORE_TEST_FLAGS))

# For coverage and mutants the core is one file, linked against tests that are built once.
CORE_TEST_OBJECTS := $(patsubst %.c,build/obj/core-optimised/%.o,$(wildcard tests/core/*.c))
.PHONY: coverage mutants

coverage: all $(CORE_TEST_OBJECTS) $(SANITIZED_ARCHIVE) $(filter build/tests/reader/%,$(TEST_TARGETS))
	tests/core/coverage $(CORE_TEST_FLAGS)

mutants: $(CORE_TEST_OBJECTS) $(patsubst %.c,build/obj/core-optimised/%.o,$(wildcard kernel/sonde/read/*.c))
	tests/core/mutants $(CORE_TEST_FLAGS)
