/* The list of importers, and what they all do to a profile. */
#include "import/importers.h"

#include <inttypes.h>

/* Folded stacks have the weakest signature, so they come last. */
const struct sonde_importer *const sonde_importers[] = {
    &sonde_pprof_importer,       &sonde_speedscope_importer, &sonde_chrome_importer,
    &sonde_perf_script_importer, &sonde_folded_importer,     NULL,
};

void sonde_skip_line(struct sonde_profile *profile, uint64_t number, const char *cause)
{
    if (sonde_import_facts(profile)->skipped_lines++ == 0)
        sonde_profile_warn(profile, "line %" PRIu64 " is the first that was skipped: %s", number,
                           cause);
}

bool sonde_next_imported_line(struct sonde_profile *profile, struct sonde_lines *lines)
{
    if (sonde_profile_failed(profile, NULL) || !sonde_next_line(lines))
        return false;
    bool has_line_end = lines->line + lines->size != lines->rest;
    return has_line_end || !sonde_import_facts(profile)->is_cut_short;
}

bool sonde_end_of_lines(struct sonde_profile *profile, const struct sonde_lines *lines,
                        struct sonde_error *error)
{
    return !sonde_profile_failed(profile, error) ||
           sonde_fail_within(error, "line %" PRIu64, lines->number);
}

bool sonde_next_known_member(struct sonde_json *json)
{
    while (sonde_json_member(json)) {
        if (sonde_json_peek(json) != SONDE_JSON_NULL)
            return true;
        sonde_json_skip(json);
    }
    return false;
}

const char *sonde_import_string(struct sonde_profile *profile, struct sonde_json *json)
{
    return sonde_json_string(json)
               ? sonde_import_text(profile, (struct sonde_text){json->text, json->size})
               : "";
}
