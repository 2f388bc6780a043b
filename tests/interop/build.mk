# The program that gives a branch trace to libipt.
READ_BRANCHES := build/tests/interop/read_branches
INTEROP_TARGETS += $(READ_BRANCHES)

$(READ_BRANCHES): build/obj/sanitized/tests/interop/read_branches.o $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ -lipt $(HOST_LIBS) -o $@

$(call tidy,interop,tests/interop/read_branches.c,$(HOST_FLAGS))
