/* What is wrong with an input: its warnings, and the failure that ends its reading. */
#include "model/profile.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_WARNING = 1024,
    MOST_WARNINGS = 100
};

void sonde_profile_fail(struct sonde_profile *profile, const char *format, ...)
{
    if (*profile->failure.message)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(profile->failure.message, sizeof profile->failure.message, format, arguments);
    va_end(arguments);
}

bool sonde_profile_failed(const struct sonde_profile *profile, struct sonde_error *error)
{
    if (*profile->failure.message)
        return !sonde_fail(error, "%s", profile->failure.message);
    return profile->source && profile->source->has_failed &&
           !sonde_fail(error, "the input could not be read to its end");
}

static void take_finder_warnings(struct sonde_profile *profile)
{
    for (const char *text; (text = sonde_finder_warning(profile->finder, profile->finder_warnings));
         profile->finder_warnings++)
        SONDE_APPEND(profile->warnings, sonde_keep_text(profile, text, strlen(text)));
}

void sonde_profile_warn(struct sonde_profile *profile, const char *format, ...)
{
    char text[LONGEST_WARNING] = "further warnings were left out";
    va_list arguments;
    va_start(arguments, format);
    if (profile->warnings.count < MOST_WARNINGS)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *warning = sonde_keep_text(profile, text, strlen(text));
    for (size_t i = 0; i < profile->warnings.count; i++)
        if (profile->warnings.items[i] == warning)
            return;
    SONDE_APPEND(profile->warnings, warning);
}

const char *sonde_profile_warning(struct sonde_profile *profile, size_t index)
{
    take_finder_warnings(profile);
    return index < profile->warnings.count ? profile->warnings.items[index] : NULL;
}

/* "3 chunks are", from "chunk is" and "chunks are". */
static void warn_of_count(struct sonde_profile *profile, uint64_t count, const char *one,
                          const char *many, const char *rest)
{
    if (count > 0)
        sonde_profile_warn(profile, "%" PRIu64 " %s %s", count, count == 1 ? one : many, rest);
}

static void warn_of_loss(struct sonde_profile *profile)
{
    const struct sonde_facts *facts = &profile->facts;
    struct sonde_output list;
    sonde_output_to_memory(&list);
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
        if (facts->lost[type] > 0)
            sonde_put_format(&list, "%s%" PRIu64 " %s", list.buffer.count ? ", " : "lost (",
                             facts->lost[type], sonde_type_names[type]);
    sonde_put_char(&list, ')');
    if (strcmp(facts->mode, "ring") == 0)
        sonde_put(&list, "; a ring keeps only the newest");
    else if (*facts->mode && facts->damaged_chunks == 0)
        sonde_put(&list, "; a larger --buffer would hold more");
    warn_of_count(profile, facts->total_lost, "event was", "events were",
                  sonde_buffer_text(&list.buffer));
    sonde_output_discard(&list);
}

static void warn_of_lost_explanations(struct sonde_profile *profile, const uint64_t *lost)
{
    warn_of_count(profile, lost[SONDE_RECORD_SYSCALL_EXIT], "return from a syscall was",
                  "returns from syscalls were", "lost, so some calls have no result");
    warn_of_count(profile, lost[SONDE_RECORD_SWITCH_IN], "return to a CPU was",
                  "returns to a CPU were", "lost, so some waits have no length");
    warn_of_count(profile, lost[SONDE_RECORD_STRING], "string was", "strings were",
                  "lost, so some names may be empty");
    warn_of_count(profile, lost[SONDE_RECORD_RUN_TIME], "reading of a thread's run time was",
                  "readings of threads' run times were", "lost, so the totals may be too low");
}

void sonde_warn_of_flaws(struct sonde_profile *profile)
{
    const struct sonde_facts *facts = &profile->facts;
    if (facts->is_cut_short)
        sonde_profile_warn(profile, "the input is cut short; what was whole has been read");
    else if (facts->is_unfinished && (profile->is_drained || strcmp(facts->mode, "stream") == 0))
        sonde_profile_warn(profile, "the input ends before the recording was stopped");
    warn_of_count(profile, facts->damaged_chunks, "damaged chunk was", "damaged chunks were",
                  "left out");
    if (sonde_doubts_open_chunks(facts))
        warn_of_count(profile, facts->unverified_chunks, "chunk is", "chunks are",
                      "unverified: found still open, and so without a checksum");
    warn_of_count(profile, facts->unknown_events, "event of an unknown type was",
                  "events of unknown types were", "skipped");
    warn_of_count(profile, facts->skipped_lines, "line was", "lines were", "skipped");
    warn_of_loss(profile);
    if (profile->source)
        warn_of_lost_explanations(profile, profile->source->lost);
}
