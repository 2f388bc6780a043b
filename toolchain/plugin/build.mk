# The QEMU plugin of `sonde trace`, once for each series of QEMU's plugin interface.
PLUGIN_INTERFACES := 1 2 7
PLUGINS := $(PLUGIN_INTERFACES:%=build/lib/sonde/trace-%.so)
PLUGIN_SOURCES := $(filter-out %/qemu.c,$(call sources_in,toolchain/plugin))
# The way of a call is one unit for the compiler, which saves a third of the plugin's time.
PLUGIN_INLINED := $(patsubst %,toolchain/plugin/%.c,calls lookahead tasks traps tree)
PLUGIN_OBJECTS := $(patsubst %.c,build/obj/plugin/%.o,$(filter-out $(PLUGIN_INLINED),$(PLUGIN_SOURCES)) \
	$(addprefix toolchain/libsonde/base/,map.c memory.c))
PLUGIN_FLAGS = $(HOST_FLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -fomit-frame-pointer
HOST_TARGETS += $(PLUGINS)
build/obj/plugin/toolchain/plugin/execution.o: PLUGIN_FLAGS += $(PLUGIN_INLINED:%=-include %)

build/obj/plugin/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(PLUGIN_FLAGS) -MMD -MP -c $< -o $@

$(PLUGIN_INTERFACES:%=build/obj/plugin/qemu-%.o): build/obj/plugin/qemu-%.o: toolchain/plugin/qemu.c
	mkdir -p $(@D)
	$(CC) $(PLUGIN_FLAGS) -DINTERFACE=$* -MMD -MP -c $< -o $@

# QEMU itself supplies the functions of its interface.
$(PLUGINS): build/lib/sonde/trace-%.so: build/obj/plugin/qemu-%.o $(PLUGIN_OBJECTS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $(if $(filter Darwin,$(shell uname -s)),-undefined dynamic_lookup) $^ -o $@

$(call tidy,plugin,$(call sources_in,toolchain/plugin),$(HOST_FLAGS) -DINTERFACE=2)
