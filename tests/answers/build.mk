FORGERS := build/tests/answers/forged build/tests/answers/flawed

$(FORGERS): build/%: %.c tests/reader/forge.h $(LIBSONDE)
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -Itests $< $(LIBSONDE) -lm -o $@

TEST_TARGETS += $(FORGERS)
$(call tidy,answers,$(FORGERS:build/%=%.c),$(HOST_FLAGS) -Itests)
