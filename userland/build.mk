# The guest's programs: one from each file in utilities/, and one from each other folder.
USERLAND_FOLDERS := $(filter-out userland/utilities/,$(sort $(dir $(wildcard userland/*/*.c))))

$(foreach source,$(wildcard userland/utilities/*.c), \
	$(call guest_program,$(GUEST_IMAGE)/bin/$(basename $(notdir $(source))),$(source)))
$(foreach folder,$(USERLAND_FOLDERS), \
	$(call guest_program,$(GUEST_IMAGE)/bin/$(folder:userland/%/=%),$(wildcard $(folder)*.c)))

$(call tidy,userland,$(wildcard userland/*/*.c),$(USER_TIDY_FLAGS))
