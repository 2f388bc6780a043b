# The core as two files, for other people's kernels.
DIST_CORE := build/dist/sonde.c build/dist/sonde.h
CORE_FILES := $(sort $(shell find kernel/sonde -name '*.[ch]'))

dist-core: $(DIST_CORE)
HOST_TARGETS += $(DIST_CORE)

$(DIST_CORE): meta/dist/join.awk $(CORE_FILES) LICENSE Makefile
	mkdir -p $(@D)
	awk -v output=$(@F) -v version=$(VERSION) -v folder=kernel/sonde -f $< \
		$(filter %.c,$(CORE_FILES)) >$@
