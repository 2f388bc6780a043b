# The guest's C library, and the rules for programs that use it.
LIBC := $(GUEST_OBJ)/libc/libc.a
LIBC_SOURCES := $(wildcard libc/*.c)
LIBC_OBJECTS := $(patsubst %,$(GUEST_OBJ)/user/%.o,$(LIBC_SOURCES) libc/arch/$(ARCH)/cpu.S)

USER_INCLUDES := -Ilibc/include -Ilibc/arch/$(ARCH) -Ikernel
USER_TIDY_FLAGS := -std=gnu11 --target=$(ARCH)-linux-gnu -nostdlibinc $(USER_INCLUDES)
USER_CFLAGS = -std=gnu11 -O2 -g $(WARNINGS) -nostdinc $(USER_INCLUDES) \
	-isystem $(COMPILER_HEADERS) -fno-pie -fno-stack-protector -U_FORTIFY_SOURCE \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls -fasynchronous-unwind-tables \
	-ffunction-sections -fdata-sections -fno-builtin-bcmp
COMPILER_HEADERS := $(shell $(GUEST_CC) -print-file-name=include 2>/dev/null)

# Or the compiler would turn memcpy's own loop into a call to memcpy.
$(LIBC_OBJECTS): USER_CFLAGS += -fno-builtin $(call for_gcc,-fno-tree-loop-distribute-patterns)

$(GUEST_OBJ)/user/%.o: % libc/build.mk
	mkdir -p $(@D)
	$(GUEST_CC) $(USER_CFLAGS) -MMD -MP -c $< -o $@

$(LIBC): $(LIBC_OBJECTS)
	mkdir -p $(@D)
	rm -f $@
	$(GUEST_AR) rcsD $@ $^

# $(call guest_program,OUTPUT,SOURCES) links a static program against the library.
define guest_program_rules
GUEST_TARGETS += $(1)
$(1): $(2:%=$(GUEST_OBJ)/user/%.o) $(LIBC)
	mkdir -p $$(@D)
	$(GUEST_CC) -static -nostdlib -Wl,--build-id,--gc-sections,-u,_start -o $$@ \
		$$(filter %.o,$$^) $$(filter-out $(LIBC),$$(filter %.a,$$^)) $(LIBC) -lgcc
endef
guest_program = $(eval $(call guest_program_rules,$(1),$(2)))

$(call tidy,libc,$(LIBC_SOURCES),$(USER_TIDY_FLAGS) -fno-builtin)
