/* Hands an imported file's names to the demangler of binaries. */
#include "import/demangling.h"

#include "symbols/internal.h"

static bool may_be_mangled(struct sonde_text name)
{
    return name.size > 2 && name.start[0] == '_' && (name.start[1] == 'Z' || name.start[1] == 'R');
}

void sonde_note_name(struct sonde_demangling *names, struct sonde_text name)
{
    if (may_be_mangled(name))
        sonde_intern(&names->mangled, name.start, name.size);
}

void sonde_demangle_noted(struct sonde_demangling *names, struct sonde_profile *profile)
{
    struct sonde_object no_binary = {.finder = sonde_profile_finder(profile)};
    struct sonde_names places = {0};
    for (size_t i = 0; i < names->mangled.count; i++)
        SONDE_APPEND(names->plain, names->mangled.items[i].text);
    for (size_t i = 0; i < names->plain.count; i++)
        SONDE_APPEND(places, &names->plain.items[i]);
    sonde_demangle(&no_binary, &places);
    for (size_t i = 0; i < names->plain.count; i++)
        names->plain.items[i] = sonde_import_text(profile, sonde_text_of(names->plain.items[i]));
    free((void *)places.items);
    sonde_arena_free(&no_binary.arena);
}

struct sonde_text sonde_demangled(const struct sonde_demangling *names, struct sonde_text name)
{
    uint32_t id = may_be_mangled(name) ? sonde_interner_find(&names->mangled, name.start, name.size)
                                       : UINT32_MAX;
    return id < names->plain.count ? sonde_text_of(names->plain.items[id]) : name;
}

void sonde_demangling_free(struct sonde_demangling *names)
{
    sonde_interner_free(&names->mangled);
    free((void *)names->plain.items);
}
