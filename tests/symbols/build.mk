# The program that checks the unwinder against a shadow stack.
STEPPER := build/tests/symbols/stepper
TEST_TARGETS += $(STEPPER)

$(STEPPER): build/obj/sanitized/tests/symbols/stepper.o $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ $(HOST_LIBS) -o $@

$(call tidy,stepper,tests/symbols/stepper.c,$(HOST_FLAGS))
$(call tidy,symbols,$(wildcard tests/symbols/programs/*.c),-DENTRY=shapes $(WARNINGS))
