# The guest's program for the tests of branch traces. The tests build lengths.c themselves.
$(call guest_program,build/tests/branches/$(ARCH)/stopping,tests/branches/stopping.c)

$(call tidy,branch-tests,tests/branches/stopping.c,$(USER_TIDY_FLAGS))
$(call tidy,branches,tests/branches/lengths.c,$(HOST_FLAGS))
