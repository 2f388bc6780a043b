# The core as two files, for other people's kernels; and in recorder/, the recorder alone.
DIST_CORE := build/dist/sonde.c build/dist/sonde.h
DIST_RECORDER := build/dist/recorder/sonde.c build/dist/recorder/sonde.h
CORE_FILES := $(sort $(shell find kernel/sonde -name '*.[ch]'))

dist-core: $(DIST_CORE) $(DIST_RECORDER)
HOST_TARGETS += $(DIST_CORE) $(DIST_RECORDER)

$(DIST_CORE) $(DIST_RECORDER): meta/dist/join.awk $(CORE_FILES) LICENSE Makefile
	mkdir -p $(@D)
	awk -v output=$(@F) -v version=$(VERSION) -v folder=kernel/sonde \
		-v recorder_only=$(if $(filter $@,$(DIST_RECORDER)),1,0) -f $< $(filter %.c,$(CORE_FILES)) >$@
