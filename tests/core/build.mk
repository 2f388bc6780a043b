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

# Each lower tier, on a machine of its own kind. The first two are built from the recorder alone.
TIERS := samples events tasks processes syscalls
TIER_samples := -DSONDE_TIER=SONDE_TIER_SAMPLES -DSONDE_MAX_CPUS=1 -DSONDE_LEVELS=1 -DSONDE_CLOCK_BITS=32
TIER_events := -DSONDE_TIER=SONDE_TIER_EVENTS -DSONDE_HAS_ATOMICS=0 -DSONDE_CLOCK_BITS=16
TIER_tasks := -DSONDE_TIER=SONDE_TIER_TASKS -DSONDE_MAX_CPUS=4 -DSONDE_CLOCK_BITS=24
TIER_processes := -DSONDE_TIER=SONDE_TIER_PROCESSES -DSONDE_MAX_CPUS=1 -DSONDE_LEVELS=1
TIER_syscalls := -DSONDE_TIER=SONDE_TIER_SYSCALLS -DSONDE_MAX_CPUS=4
TIER_FLAGS := -std=gnu11 -Ikernel/sonde -g1 -mno-red-zone -fno-omit-frame-pointer -DSONDE_SELF_CHECK=0
TIER_READER := $(patsubst %.c,build/obj/core-optimised/%.o,tests/core/capture.c $(wildcard kernel/sonde/read/*.c))
tier_core = build/dist/$(if $(filter samples events,$(1)),recorder/)sonde

# $(call tier_variant,TIER,FOLDER,FLAGS,PROGRAMS)
define tier_variant
build/obj/$(2)/sonde.o: $(call tier_core,$(1)).c $(call tier_core,$(1)).h
	mkdir -p $$(@D)
	$$(CC) $(TIER_FLAGS) $$(WARNINGS) $(3) -c $$< -o $$@

build/obj/$(2)/%.o: tests/core/tiers/%.c
	mkdir -p $$(@D)
	$$(CC) $(TIER_FLAGS) $$(WARNINGS) $(3) -MMD -MP -c $$< -o $$@

$(4:%=build/tests/$(2)/%): build/tests/$(2)/%: build/obj/$(2)/%.o build/obj/$(2)/bare_port.o \
		build/obj/$(2)/sonde.o $(TIER_READER)
	mkdir -p $$(@D)
	$$(CC) $(3) -pthread $$^ -o $$@
endef

# Races need several CPUs, whatever the tier's own machine has.
tier_racing = $(firstword $(TIER_$(1))) -DSONDE_MAX_CPUS=4 -DSONDE_CLOCK_BITS=40 $(CORE_THREAD_FLAGS)
$(foreach tier,$(TIERS), \
	$(eval $(call tier_variant,$(tier),tiers/$(tier),$(TIER_$(tier)) -Os,cases steps)) \
	$(eval $(call tier_variant,$(tier),races/$(tier),$(call tier_racing,$(tier)),races)))

TIER_TESTS := $(foreach tier,$(TIERS),build/tests/tiers/$(tier)/cases build/tests/tiers/$(tier)/steps)
TEST_TARGETS += $(TIER_TESTS) build/tests/races/tasks/races
INTEROP_TARGETS += $(TIERS:%=build/tests/races/%/races)
$(call tidy,core-tiers,$(wildcard tests/core/tiers/*.c),$(TIER_FLAGS) $(TIER_tasks))

# For coverage and mutants the core is one file, linked against tests that are built once.
CORE_TEST_OBJECTS := $(patsubst %.c,build/obj/core-optimised/%.o,$(wildcard tests/core/*.c))
TIER_VARIABLES := TIERS='$(TIERS)' $(foreach tier,$(TIERS),TIER_$(tier)='$(TIER_$(tier))')
.PHONY: coverage mutants

coverage: all $(TIER_TESTS) $(CORE_TEST_OBJECTS) $(SANITIZED_ARCHIVE) $(filter build/tests/reader/%,$(TEST_TARGETS))
	$(TIER_VARIABLES) tests/core/coverage $(CORE_TEST_FLAGS)

mutants: $(CORE_TEST_OBJECTS) $(TIER_TESTS)
	$(TIER_VARIABLES) tests/core/mutants $(CORE_TEST_FLAGS)
