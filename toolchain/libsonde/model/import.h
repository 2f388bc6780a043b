/* How an importer puts another profiler's file, whose frames have names, into a profile. */
#ifndef SONDE_MODEL_IMPORT_H
#define SONDE_MODEL_IMPORT_H

#include "model/model.h"

/* Text is UTF-8 with no byte-order mark by now. It is not NUL-terminated; read/lines.h and
 * read/json.h deal with line ends and titles. */
struct sonde_importer {
    const char *format; /* for sonde_facts */
    bool (*recognizes)(const char *text, size_t size);
    bool (*read)(struct sonde_profile *profile, const char *text, size_t size,
                 struct sonde_error *error);
};

/* Defined in import/; NULL-terminated. They are tried in order, after Sonde's own formats. */
extern const struct sonde_importer *const sonde_importers[];

struct sonde_text {
    const char *start; /* may be NULL if `size` is 0 */
    size_t size;
};

struct sonde_named_frame {
    struct sonde_text function; /* empty: unresolved, and named after its address */
    struct sonde_text object, file;
    uint32_t line;
    uint64_t address;
    bool is_kernel;
};

/* Equal descriptions give the same frame. Build a stack from the outermost frame inwards, from
 * stack 0, with sonde_profile_push_frame(). */
const struct sonde_frame *sonde_import_frame(struct sonde_profile *profile,
                                             const struct sonde_named_frame *frame);

/* Equal arguments give the same thread, and an equal pid the same process (or, without a pid, an
 * equal name). Pass -1 and empty names for what the file does not have. */
const struct sonde_profile_thread *sonde_import_thread(struct sonde_profile *profile, int64_t pid,
                                                       int64_t tid, struct sonde_text process_name,
                                                       struct sonde_text thread_name);

/* A lasting copy, for an event's strings. */
const char *sonde_import_text(struct sonde_profile *profile, struct sonde_text text);

/* Adds a copy of the event. Set at least `type`, `thread` and `count`; a NULL `command` is the
 * process's name. Events may come in any order; those of equal time keep theirs. */
void sonde_import_event(struct sonde_profile *profile, const struct sonde_event *event);

/* Set what the file tells: has_time, sample_period, skipped_lines (the model warns of those),
 * is_cut_short, lost[]. Counts, totals and the time range are filled in afterwards. */
struct sonde_facts *sonde_import_facts(struct sonde_profile *profile);

#endif
