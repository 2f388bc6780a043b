# The generator of the large recordings that reading is measured on.
MANY_STACKS := build/bench/many_stacks

$(MANY_STACKS): meta/bench/many_stacks.c tests/reader/forge.h $(LIBSONDE)
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -Itests -O2 -g -fno-omit-frame-pointer -fno-pie -no-pie $< $(LIBSONDE) -o $@

BENCH_TARGETS += $(MANY_STACKS)
$(call tidy,reader,meta/bench/many_stacks.c $(wildcard toolchain/examples/*.c),$(HOST_FLAGS) -Itests)
