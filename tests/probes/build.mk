# The guest's programs for the tests of probes, and the check of the x86-64 decoder on the host.
PROBE_TEST_SOURCES := tests/probes/probed.c

$(foreach source,$(PROBE_TEST_SOURCES), \
	$(call guest_program,build/tests/probes/$(ARCH)/$(basename $(notdir $(source))),$(source)))

$(call tidy,probe-tests,$(PROBE_TEST_SOURCES),$(USER_TIDY_FLAGS))
