# The tests build their own helpers; this has them linted.
$(call tidy,branches,tests/branches/lengths.c,$(HOST_FLAGS))
