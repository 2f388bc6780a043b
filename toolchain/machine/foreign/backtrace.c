/* Reads a stack in growing steps, and unwinds it to see when that is enough. */
#include "machine/foreign/backtrace.h"

enum {
    FIRST_STACK_COPY = 128,
    STACK_COPY_GROWTH = 4,
    /* Copies this much larger that show no further frame are not worth the time. */
    FRUITLESS_STACK_COPY = 2048,
};

static bool locate(void *context, uint64_t address, struct sonde_place *place)
{
    const struct backtrace *backtrace = context;
    const struct binary *binary =
        backtrace->is_user ? backtrace->program : binaries_in_kernel(backtrace->binaries, address);
    if (!binary || !binary_holds(binary, address))
        return false;
    *place = (struct sonde_place){binary->object, address - binary->slide};
    return true;
}

static void unwind(struct backtrace *backtrace, size_t size)
{
    const struct registers *registers = &backtrace->registers;
    backtrace->snapshot = (struct sonde_snapshot){.pc = registers->pc,
                                                  .registers = registers->values,
                                                  .valid_registers = registers->valid,
                                                  .stack = backtrace->stack.items,
                                                  .stack_size = size,
                                                  .stack_goes_on = size == MOST_STACK_COPY};
    backtrace->unwound =
        (struct sonde_unwound){.frames = backtrace->frames, .capacity = SONDE_MAX_DEPTH};
    sonde_unwind_snapshot(&backtrace->snapshot, &(struct sonde_address_space){locate, backtrace},
                          &backtrace->unwound);
}

/* Nothing says where a stack ends, so the copy grows for as long as that shows more frames. */
void backtrace_take(struct backtrace *backtrace)
{
    struct sonde_buffer *stack = &backtrace->stack;
    const struct sonde_unwound *unwound = &backtrace->unwound;
    uint64_t pc = backtrace->registers.pc;
    uint64_t start = backtrace->registers.values[backtrace->kind->stack_pointer];
    size_t useful_size = 0, most_frames = 0;
    backtrace->program =
        backtrace->is_user ? binaries_identify(backtrace->binaries, backtrace->debuggee, pc) : NULL;
    /* Its program may yet be given to whoever reads the recording. */
    bool is_unknown = backtrace->is_user && !backtrace->program;
    stack->count = 0;
    for (size_t size = FIRST_STACK_COPY; size <= MOST_STACK_COPY; size *= STACK_COPY_GROWTH) {
        debuggee_read_memory(backtrace->debuggee, start + stack->count, size - stack->count, stack);
        unwind(backtrace, stack->count);
        bool is_whole = !unwound->is_broken && !unwound->is_cut;
        bool is_useful = unwound->count > most_frames || is_whole ||
                         (is_unknown && size <= FRUITLESS_STACK_COPY);
        if (is_useful) {
            most_frames = unwound->count;
            useful_size = stack->count;
        }
        if (is_whole || stack->count < size || (!is_useful && size > FRUITLESS_STACK_COPY))
            break;
    }
    if (useful_size < stack->count)
        unwind(backtrace, useful_size);
}

const char *backtrace_name(const struct backtrace *backtrace, uint64_t address)
{
    struct sonde_place place;
    const struct sonde_symbol *symbol = locate((void *)backtrace, address, &place)
                                            ? sonde_object_symbol(place.object, place.address)
                                            : NULL;
    return symbol ? symbol->raw_name : "";
}
