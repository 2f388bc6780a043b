FORGED := build/tests/answers/forged

$(FORGED): tests/answers/forged.c tests/reader/forge.h $(LIBSONDE)
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -Itests $< $(LIBSONDE) -o $@

TEST_TARGETS += $(FORGED)
$(call tidy,answers,tests/answers/forged.c,$(HOST_FLAGS) -Itests)
