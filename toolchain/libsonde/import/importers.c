/* The list of importers, and what they all do to a profile. */
#include "import/importers.h"

#include <inttypes.h>

/* Folded stacks have the weakest signature, so they come last. */
const struct sonde_importer *const sonde_importers[] = {
    &sonde_speedscope_importer,
    &sonde_perf_script_importer,
    &sonde_folded_importer,
    NULL,
};

void sonde_skip_line(struct sonde_profile *profile, uint64_t number, const char *cause)
{
    if (sonde_import_facts(profile)->skipped_lines++ == 0)
        sonde_profile_warn(profile, "line %" PRIu64 " is the first that was skipped: %s", number,
                           cause);
}

bool sonde_deepen_stack(struct sonde_profile *profile, uint32_t *stack,
                        const struct sonde_frame *frame)
{
    if (sonde_profile_stack(profile, *stack).depth >= SONDE_DEEPEST_STACK)
        return false;
    *stack = sonde_profile_push_frame(profile, *stack, frame);
    return true;
}
