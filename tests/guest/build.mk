# Tests that run inside the guest: programs/NAME.c becomes build/tests/guest/ARCH/NAME.
GUEST_TEST_SOURCES := $(wildcard tests/guest/programs/*.c)
GUEST_TESTS := $(GUEST_TEST_SOURCES:tests/guest/programs/%.c=build/tests/guest/$(ARCH)/%)

$(foreach program,$(GUEST_TESTS), \
	$(call guest_program,$(program),tests/guest/programs/$(notdir $(program)).c))
$(GUEST_TESTS): $(GUEST_DECODER)
build/tests/guest/$(ARCH)/stress: $(GUEST_OBJ)/user/userland/profile/symbols.c.o

# Or the compiler would answer the library's tests itself.
$(GUEST_OBJ)/user/tests/guest/programs/libc.c.o: USER_CFLAGS += -fno-builtin

TEST_TARGETS += riscv64

$(call tidy,guest-tests,$(GUEST_TEST_SOURCES),$(USER_TIDY_FLAGS))
