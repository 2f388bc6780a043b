# A port and a program of an earlier day, built against today's headers.
TEST_TARGETS += build/tests/promises/port build/tests/promises/program
PROMISED_PORT_FLAGS := -std=c11 -Wall -Werror -DSONDE_SYSCALLS=1

build/tests/promises/port: tests/promises/port.c build/dist/sonde.c build/dist/sonde.h
	mkdir -p $(@D)
	$(CC) $(PROMISED_PORT_FLAGS) -Ibuild/dist $(filter %.c,$^) -o $@

build/tests/promises/program: tests/promises/program.c libc/include/profiling.h
	mkdir -p $(@D)
	$(CROSS_x86_64)gcc $(WARNINGS) -O1 -static -fno-omit-frame-pointer -idirafter libc/include $< -o $@

$(call tidy,promised-port,tests/promises/port.c,$(PROMISED_PORT_FLAGS) -Ikernel/sonde)
$(call tidy,promised-program,tests/promises/program.c,-idirafter libc/include)
