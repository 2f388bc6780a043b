# The guest's programs for the tests of probes, and the x86-64 decoder built for the host.
PROBE_TEST_SOURCES := tests/probes/probed.c tests/probes/lifetime.c

$(foreach source,$(PROBE_TEST_SOURCES), \
	$(call guest_program,build/tests/probes/$(ARCH)/$(basename $(notdir $(source))),$(source)))

TEST_TARGETS += build/tests/probes/lengths

build/tests/probes/lengths: tests/probes/lengths.c kernel/arch/x86_64/displace.c \
		kernel/arch/x86_64/prefixes.h kernel/profiling/probes/instruction.h
	mkdir -p $(@D)
	$(CC) $(WARNINGS) $(SANITIZE) -Ikernel $(filter %.c,$^) -o $@

$(call tidy,probe-tests,$(PROBE_TEST_SOURCES),$(USER_TIDY_FLAGS))
$(call tidy,probe-lengths,tests/probes/lengths.c,-Ikernel)
