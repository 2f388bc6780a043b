# The guest's programs: one from each file in utilities/, and one from each other folder.
USERLAND_FOLDERS := $(filter-out userland/utilities/,$(sort $(dir $(wildcard userland/*/*.c))))
GUEST_DECODER := $(GUEST_OBJ)/user/decoder.a

$(foreach source,$(wildcard userland/utilities/*.c), \
	$(call guest_program,$(GUEST_IMAGE)/bin/$(basename $(notdir $(source))),$(source)))
$(foreach folder,$(USERLAND_FOLDERS), \
	$(call guest_program,$(GUEST_IMAGE)/bin/$(folder:userland/%/=%),$(wildcard $(folder)*.c)))

$(GUEST_IMAGE)/bin/profile: $(GUEST_DECODER)

# No clones with names like NAME.constprop.0 in the first profile that people see.
$(GUEST_OBJ)/user/userland/demo/%.o: USER_CFLAGS += $(call for_gcc,-fno-ipa-cp -fno-ipa-sra)

$(GUEST_DECODER): $(patsubst %,$(GUEST_OBJ)/user/%.o,$(wildcard kernel/sonde/read/*.c))
	rm -f $@
	$(GUEST_AR) rcsD $@ $^

$(call tidy,userland,$(wildcard userland/*/*.c),$(USER_TIDY_FLAGS))
