# The host side: libsonde.a and the sonde command, once optimized and once under the sanitizers.
CFLAGS ?= -O2 -g -fno-omit-frame-pointer
HOST_FLAGS := -std=c11 -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -DSONDE_VERSION='"$(VERSION)"' \
	-Itoolchain/libsonde/include -Itoolchain/libsonde -Itoolchain -Ikernel/sonde $(WARNINGS)
HOST_LIBS := -lm
BUILD_ID := $(if $(filter Darwin,$(shell uname -s)),,-Xlinker --build-id)

sources_in = $(sort $(wildcard $(foreach folder,$(1),$(folder)/*.c $(folder)/*/*.c)))
host_objects = $(1:%.c=build/obj/host/%.o)
sanitized_objects = $(1:%.c=build/obj/sanitized/%.o)

LIBSONDE_SOURCES := $(call sources_in,toolchain/libsonde kernel/sonde/read)
MACHINE_SOURCES := $(call sources_in,toolchain/machine)
COMMAND_SOURCES := $(call sources_in,toolchain/sonde toolchain/viewer)

# The command and the tests share the library's own helpers. Users get only what libsonde.h declares.
LIBSONDE := build/obj/host/libsonde.a
PUBLIC_LIBSONDE := build/lib/libsonde.a
SONDE_SANITIZED := build/bin/sonde-sanitized
SANITIZED_ARCHIVE := build/obj/sanitized/toolchain.a
HOST_TARGETS += $(SONDE) $(PUBLIC_LIBSONDE)
TEST_TARGETS += $(SONDE_SANITIZED)

build/obj/host/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

build/obj/sanitized/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(LIBSONDE): $(call host_objects,$(LIBSONDE_SOURCES))
$(SANITIZED_ARCHIVE): $(call sanitized_objects,$(LIBSONDE_SOURCES) $(MACHINE_SOURCES))
$(PUBLIC_LIBSONDE): build/obj/host/libsonde.o
$(LIBSONDE) $(PUBLIC_LIBSONDE) $(SANITIZED_ARCHIVE):
	mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

# Apple's linker makes hidden symbols local by itself.
LOCALIZE := $(if $(filter Darwin,$(shell uname -s)),true,objcopy --localize-hidden)
$(call host_objects,$(LIBSONDE_SOURCES)): HOST_FLAGS += -fvisibility=hidden
$(call host_objects,$(LIBSONDE_SOURCES)): toolchain/libsonde/include/libsonde.h
build/obj/host/libsonde.o: $(call host_objects,$(LIBSONDE_SOURCES))
	$(CC) -r -nostdlib $^ -o $@
	$(LOCALIZE) $@

# $(call link_into_sonde,SOURCES) adds sources, generated ones too, to both builds of the command.
define link_into_sonde_rules
$(SONDE): $(call host_objects,$(1))
$(SONDE_SANITIZED): $(call sanitized_objects,$(1))
endef
link_into_sonde = $(eval $(call link_into_sonde_rules,$(1)))
$(call link_into_sonde,$(COMMAND_SOURCES))

$(SONDE): $(call host_objects,$(MACHINE_SOURCES)) $(LIBSONDE)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(BUILD_ID) $(filter %.o,$^) $(LIBSONDE) $(HOST_LIBS) -o $@

# The tests start it thousands of times, and with nothing to relocate it starts a third sooner.
STATIC_SANITIZERS = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)
$(SONDE_SANITIZED): $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) -no-pie $(STATIC_SANITIZERS) $(filter %.o,$^) $(SANITIZED_ARCHIVE) $(HOST_LIBS) -o $@

# Each file in commands/ is a command. The folder's own time stamp says when the list has changed.
COMMAND_NAMES := $(sort $(basename $(notdir $(wildcard toolchain/sonde/commands/*.c))))
COMMAND_LIST := -DCOMMAND_LIST='$(foreach name,$(COMMAND_NAMES),COMMAND($(name)))'
COMMAND_TABLE := $(foreach build,host sanitized,build/obj/$(build)/toolchain/sonde/command_table.o)
$(COMMAND_TABLE): HOST_FLAGS += $(COMMAND_LIST)
$(COMMAND_TABLE): $(wildcard toolchain/sonde/commands)

# Unit tests of the host side. A test's further objects are added as its prerequisites.
HOST_TEST_SOURCES := $(wildcard $(patsubst %,tests/%/*_test.c,reader symbols answers formats machine))
HOST_TESTS := $(HOST_TEST_SOURCES:%.c=build/%)
TEST_TARGETS += $(HOST_TESTS)
build/obj/sanitized/tests/%.o: HOST_FLAGS += -Itests

$(HOST_TESTS): build/%: build/obj/sanitized/%.o $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) $(filter %.o,$^) $(SANITIZED_ARCHIVE) $(HOST_LIBS) -o $@

$(call tidy,host,$(LIBSONDE_SOURCES) $(MACHINE_SOURCES) $(COMMAND_SOURCES) $(HOST_TEST_SOURCES),\
	$(HOST_FLAGS) $(COMMAND_LIST) -Itests)
