/* Gives the unwinder a stopped CPU to read from. */
#include "machine/foreign/backtrace.h"

#include "machine/foreign/hidden_registers.h"

enum {
    BLIND_STACK_COPY = 2048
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

static void read_memory(void *debuggee, uint64_t address, size_t size, struct sonde_buffer *bytes)
{
    debuggee_read_memory(debuggee, address, size, bytes);
}

static void unwind(struct backtrace *backtrace)
{
    const struct registers *registers = &backtrace->registers;
    struct sonde_address_space space = {
        .locate = locate, .context = backtrace, .cpu = backtrace->kind};
    backtrace->stopped = (struct sonde_stopped_cpu){.pc = registers->pc,
                                                    .valid_registers = registers->valid,
                                                    .read = read_memory,
                                                    .context = backtrace->debuggee};
    memcpy(backtrace->stopped.registers, registers->values, sizeof registers->values);
    /* Its program may yet be given to whoever reads the recording. */
    size_t least = backtrace->is_user && !backtrace->program ? BLIND_STACK_COPY : 0;
    backtrace->snapshot =
        sonde_take_snapshot(&backtrace->stopped, &space, least, MOST_STACK_COPY, &backtrace->stack);
    backtrace->unwound =
        (struct sonde_unwound){.frames = backtrace->frames, .capacity = SONDE_MAX_DEPTH};
    sonde_unwind_snapshot(&backtrace->snapshot, &space, &backtrace->unwound);
}

void backtrace_take(struct backtrace *backtrace)
{
    backtrace->program =
        backtrace->is_user
            ? binaries_identify(backtrace->binaries, backtrace->debuggee, backtrace->registers.pc)
            : NULL;
    unwind(backtrace);
    if (backtrace->can_run && backtrace->kind == &sonde_cpu_arm &&
        backtrace->unwound.has_met_trap && backtrace->unwound.is_broken &&
        fetch_hidden_registers(backtrace->debuggee, &backtrace->registers))
        unwind(backtrace);
}

const char *backtrace_name(const struct backtrace *backtrace, uint64_t address)
{
    struct sonde_place place;
    const struct sonde_symbol *symbol = locate((void *)backtrace, address, &place)
                                            ? sonde_object_symbol(place.object, place.address)
                                            : NULL;
    return symbol ? symbol->raw_name : "";
}
