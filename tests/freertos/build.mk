# The FreeRTOS port in a stand-in kernel. On Cortex-M0 it runs without one.
FREERTOS_TESTS := build/tests/freertos
FREERTOS_FLAGS := -std=c11 -ffreestanding -DCLOCK_HZ=25000000 -Itests/freertos -Imeta/ports/freertos -Ibuild/dist
FREERTOS_CC := arm-linux-gnueabi-gcc -mthumb $(FREERTOS_FLAGS) $(WARNINGS) -Os -g -fno-pie -fno-stack-protector
FREERTOS_FILES := $(wildcard tests/freertos/*.[ch] meta/ports/freertos/*) build/dist/sonde.c build/dist/sonde.h
FREERTOS_CPU_m0 := -mcpu=cortex-m0
FREERTOS_CPU_m3 := -mcpu=cortex-m3
FREERTOS_CPU_m4f := -mcpu=cortex-m4 -mfloat-abi=softfp -mfpu=fpv4-sp-d16
TEST_TARGETS += $(addprefix $(FREERTOS_TESTS)/,m0.elf m3.elf m4f.elf)

$(FREERTOS_TESTS)/%.elf: $(FREERTOS_FILES)
	mkdir -p $(@D)
	$(FREERTOS_CC) $(FREERTOS_CPU_$*) -nostdlib -static -no-pie -T meta/ports/kernel.ld \
		-Wl,--defsym=CODE=0,--defsym=DATA=0x20000000,-z,noexecstack,-z,max-page-size=4096 \
		$(addprefix tests/freertos/,$(if $(filter m0,$*),microbit.c,app.c kernel.c)) \
		meta/ports/freertos/sonde_freertos.c -o $@
