# Programs that forge recordings: the fuzzers' seeds, and the large ones that reading is measured on.
SPECIMEN := build/tests/reader/specimen
MANY_STACKS := build/bench/many_stacks

$(SPECIMEN): tests/reader/specimen.c
$(MANY_STACKS): meta/bench/many_stacks.c
$(SPECIMEN) $(MANY_STACKS): $(wildcard tests/reader/forge*.h) $(LIBSONDE)
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -Itests -O2 -g -fno-omit-frame-pointer -fno-pie -no-pie $(filter %.c,$^) \
		$(LIBSONDE) $(HOST_LIBS) -o $@

TEST_TARGETS += $(SPECIMEN)
BENCH_TARGETS += $(MANY_STACKS)
$(call tidy,reader,tests/reader/specimen.c meta/bench/many_stacks.c \
	$(wildcard toolchain/examples/*.c),$(HOST_FLAGS) -Itests)
