/* Fuzzes call-frame information and the unwinders. The input is an ELF file, and its own bytes
 * serve as the stack. */
#include "symbols/internal.h"
#include "target.h"
#include "unwind/unwind.h"

enum {
    ADDRESSES = 48,
    DEPTH = 16,
    STACK_START = 0x7000
};

/* Any word of the stack then leads somewhere into the code. */
static bool locate(void *context, uint64_t address, struct sonde_place *place)
{
    struct sonde_object *object = context;
    uint64_t size = object->code_end - object->code_start;
    *place = (struct sonde_place){object, object->code_start +
                                              (size ? (address - object->code_start) % size : 0)};
    return true;
}

static void unwind_from(struct sonde_object *object, uint64_t pc)
{
    struct sonde_address_space space = {
        .locate = locate, .context = object, .cpu = object->elf.cpu};
    struct sonde_unwound_frame frames[DEPTH];
    struct sonde_unwound result = {.frames = frames, .capacity = DEPTH};
    uint64_t registers[SONDE_REGISTER_COUNT], returns[] = {pc + 5, pc + 20, pc + 64};
    for (size_t i = 0; i < SONDE_REGISTER_COUNT; i++)
        registers[i] = STACK_START + 8 * i;
    struct sonde_snapshot snapshot = {
        .pc = pc,
        .registers = registers,
        .valid_registers = ((uint64_t)1 << SONDE_REGISTER_COUNT) - 1,
        .stack = object->file.bytes,
        .stack_size = object->file.size,
    };
    sonde_unwind_snapshot(&snapshot, &space, &result);
    struct sonde_caller_hint hints[] = {{pc + 9, 0}, {pc + 33, 1}};
    struct sonde_walk walk = {pc, hints, SONDE_COUNT(hints), returns, SONDE_COUNT(returns), pc % 4};
    sonde_unwind_walk(&walk, &space, &result);
    if (result.count < 1 || result.count > DEPTH)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_finder *finder = sonde_finder_new();
    struct sonde_object *object = sonde_object_borrow(finder, "input", bytes, size, NULL);
    for (uint64_t i = 0; object && i < ADDRESSES; i++)
        unwind_from(object,
                    object->code_start + (object->code_end - object->code_start) / ADDRESSES * i);
    sonde_finder_free(finder);
    return 0;
}
