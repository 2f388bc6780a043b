/* Finds variables in symbol tables. A binary's data is moved by as much as its code is. */
#include "model/variables.h"

#include "model/profile.h"
#include "symbols/elf.h"

#include <inttypes.h>

static bool is_loaded(const struct sonde_elf *elf, uint64_t address)
{
    for (const struct sonde_elf_segment *segment = elf->segments;
         segment < elf->segments + elf->segment_count; segment++)
        if (segment->type == SONDE_SEGMENT_LOAD &&
            address - segment->address < segment->memory_size)
            return true;
    return false;
}

static const char *variable_in(struct sonde_profile *profile, const struct sonde_elf *elf,
                               uint64_t address)
{
    struct sonde_elf_symbol symbol;
    for (size_t position = 0; sonde_elf_next_symbol(elf, &position, &symbol);) {
        uint64_t offset = address - symbol.address;
        if (symbol.is_function || offset >= symbol.size)
            continue;
        char *text = offset ? sonde_format("%s+0x%" PRIx64, symbol.name, offset)
                            : sonde_format("%s", symbol.name);
        const char *name = sonde_keep_text(profile, text, strlen(text));
        free(text);
        return name;
    }
    return profile->empty;
}

const char *sonde_variable_at(struct sonde_profile *profile, uint32_t stack, bool is_kernel,
                              uint64_t address)
{
    for (; stack != 0; stack = sonde_profile_stack(profile, stack).caller) {
        const struct sonde_frame *frame =
            sonde_profile_frame(profile, sonde_profile_stack(profile, stack).frame);
        struct sonde_place place = sonde_profile_place(profile, frame);
        const struct sonde_elf *elf =
            place.object && frame->is_kernel == is_kernel ? sonde_object_elf(place.object) : NULL;
        uint64_t own_address = address - (frame->address - frame->is_return - place.address);
        if (elf && elf->segment_count && is_loaded(elf, own_address))
            return variable_in(profile, elf, own_address);
    }
    return profile->empty;
}
