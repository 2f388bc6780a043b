# Each NAME_fuzz.c is built with libFuzzer for `make fuzz`, and without it for `make test`.
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_ARCHIVE := build/obj/fuzz/toolchain.a

build/obj/fuzz/%.o: %.c
	mkdir -p $(@D)
	clang $(HOST_FLAGS) -Itests $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ_ARCHIVE): $(patsubst %.c,build/obj/fuzz/%.o,$(LIBSONDE_SOURCES) $(MACHINE_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

$(FUZZ_NAMES:%=build/fuzz/%): build/fuzz/%: build/obj/fuzz/tests/fuzz/%_fuzz.o $(FUZZ_ARCHIVE)
	mkdir -p $(@D)
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(FUZZ_ARCHIVE) $(HOST_LIBS) -o $@

$(FUZZ_NAMES:%=build/tests/fuzz/%): build/tests/fuzz/%: build/obj/sanitized/tests/fuzz/%_fuzz.o \
		build/obj/sanitized/tests/fuzz/replay.o $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) $(filter %.o,$^) $(SANITIZED_ARCHIVE) $(HOST_LIBS) -o $@

FUZZED_COMMANDS := $(filter-out %/sonde/main.c,$(COMMAND_SOURCES)) \
	build/gen/page_markup.c build/gen/page_script.c
build/fuzz/commands: $(FUZZED_COMMANDS:%.c=build/obj/fuzz/%.o)
build/tests/fuzz/commands: $(call sanitized_objects,$(FUZZED_COMMANDS))
build/obj/fuzz/toolchain/sonde/command_table.o: HOST_FLAGS += $(COMMAND_LIST)

TEST_TARGETS += $(FUZZ_NAMES:%=build/tests/fuzz/%)
$(call tidy,fuzz,$(wildcard tests/fuzz/*.c),$(HOST_FLAGS) -Itests)

# make fuzz [FUZZ="NAME..."] [SECONDS=N], which is the time for each.
FUZZ ?= $(FUZZ_NAMES)
.PHONY: fuzz fuzz-build
fuzz-build: all build/tests/reader/specimen $(FUZZ:%=build/fuzz/%)

fuzz:
	meta/setup build test fuzz
	$(MAKE) $(PARALLEL) fuzz-build
	tests/fuzz/run $(or $(SECONDS),600) $(FUZZ)
