# Guest programs whose true counts are known: NAME.c becomes build/tests/workloads/ARCH/NAME.
WORKLOADS := build/tests/workloads/$(ARCH)
WORKLOAD_SOURCES := $(wildcard tests/workloads/*.c)

$(foreach source,$(WORKLOAD_SOURCES), \
	$(call guest_program,$(WORKLOADS)/$(basename $(notdir $(source))),$(source)))

$(call tidy,workloads,$(WORKLOAD_SOURCES),$(USER_TIDY_FLAGS))
