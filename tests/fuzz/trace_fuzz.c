/* Feeds both trace decoders. The input is its own code, at every address. */
#include "target.h"
#include "trace/range.h"

struct code {
    const uint8_t *bytes;
    size_t size;
};

static struct sonde_x86_instruction instruction_at(void *context, uint64_t address)
{
    const struct code *code = context;
    size_t at = address % code->size;
    struct sonde_x86_instruction instruction = sonde_x86_decode(code->bytes + at, code->size - at);
    if (instruction.size > code->size - at)
        abort();
    return instruction;
}

/* The first byte says how many bytes of code follow. The rest is the trace. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < 2 || bytes[0] == 0 || bytes[0] >= size)
        return 0;
    struct code code = {bytes + 1, bytes[0]};
    struct sonde_range range = {.instruction_at = instruction_at, .context = &code};
    sonde_decode_range(&range, "bts", code.bytes + code.size, size - 1 - code.size);
    sonde_decode_range(&range, "pt", code.bytes + code.size, size - 1 - code.size);
    free(range.branches.items);
    return 0;
}
