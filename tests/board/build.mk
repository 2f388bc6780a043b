# A board's ways out: mocks of a UART and a debug probe, and a busy kernel for each way.
BOARD_TESTS := build/tests/board
BOARD_MOCKS := $(BOARD_TESTS)/mock_gdb_server $(BOARD_TESTS)/mock_uart
BOARD_KERNELS := $(patsubst %,$(BOARD_TESTS)/%.elf,LOG SERIAL SEMIHOSTING RAM)
TEST_TARGETS += $(BOARD_MOCKS) $(BOARD_KERNELS)

$(BOARD_MOCKS): build/%: build/obj/sanitized/%.o $(SANITIZED_ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZE) $< $(SANITIZED_ARCHIVE) $(HOST_LIBS) -o $@

board_cc = $(EXAMPLE_CC_cortex-m3) -std=c11 -ffreestanding -Ibuild/dist -Itests/board \
	-DSONDE_CONFIG='"sonde_config.h"' $(WARNINGS) -Os -g -fno-pie -fno-stack-protector -nostdlib -static -no-pie

$(BOARD_TESTS)/sonde.o: build/dist/sonde.c tests/board/sonde_config.h
	mkdir -p $(@D)
	$(board_cc) -c $< -o $@

$(BOARD_KERNELS): $(BOARD_TESTS)/%.elf: $(BOARD_TESTS)/sonde.o meta/ports/cortex-m3/boot.S tests/board/kernel.c \
		meta/ports/semihosting/sink.c meta/ports/kernel.ld
	$(board_cc) -DWAY=$* -Wl,--defsym=CODE=0,--defsym=DATA=0x20000000,-z,noexecstack,-z,max-page-size=4096 \
		-T meta/ports/kernel.ld $(filter-out %.ld,$^) -o $@

$(call tidy,board-mocks,$(BOARD_MOCKS:build/%=%.c),$(HOST_FLAGS))
$(call tidy,board,tests/board/kernel.c meta/ports/semihosting/sink.c,--target=thumbv7m-none-eabi \
	-ffreestanding -Ikernel/sonde -Itests/board -DSONDE_CONFIG='"sonde_config.h"' -DWAY=SERIAL)
