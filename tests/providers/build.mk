# programs/NAME.c becomes build/tests/providers/ARCH/NAME, for the guest.
PROVIDER_TEST_SOURCES := $(wildcard tests/providers/programs/*.c)

$(foreach source,$(PROVIDER_TEST_SOURCES), \
	$(call guest_program,build/tests/providers/$(ARCH)/$(basename $(notdir $(source))),$(source)))

$(call tidy,provider-tests,$(PROVIDER_TEST_SOURCES),$(USER_TIDY_FLAGS))
