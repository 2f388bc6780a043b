/* How an importer puts another profiler's file, whose frames have names, into a profile. */
#ifndef SONDE_MODEL_IMPORT_H
#define SONDE_MODEL_IMPORT_H

#include "analysis/weight.h"
#include "model/model.h"

/* The counts of a file add up to no more than this, so that no total overflows later. */
#define SONDE_MOST_IMPORTED_COUNTS ((uint64_t)1 << 62)

/* In a file that does not say so, addresses from here up are the kernel's. */
#define SONDE_UPPER_HALF 0xffff800000000000u

enum {
    SONDE_MOST_IMPORTED_EVENTS = 1 << 24,
    SONDE_MOST_IMPORTED_WEIGHTS = 16,
    SONDE_MOST_DECIMALS = 9
};

/* Past any limit, the functions below make sonde_profile_failed() true, and reading should stop.
 *
 * Text is UTF-8 with no byte-order mark by now. It is not NUL-terminated; read/lines.h and
 * read/json.h deal with line ends and titles. */
struct sonde_importer {
    const char *format; /* for sonde_facts */
    bool (*recognizes)(const char *text, size_t size);
    bool (*read)(struct sonde_profile *profile, const struct sonde_open_options *options,
                 const char *text, size_t size, struct sonde_error *error);
};

/* Defined in import/; NULL-terminated. They are tried in order, after Sonde's own formats. */
extern const struct sonde_importer *const sonde_importers[];

struct sonde_text {
    const char *start; /* may be NULL if `size` is 0 */
    size_t size;
};

static inline struct sonde_text sonde_text_of(const char *string)
{
    return (struct sonde_text){string, strlen(string)};
}

struct sonde_named_frame {
    struct sonde_text function; /* empty: unresolved, and named after its object and address */
    struct sonde_text object, file;
    struct sonde_text origin; /* where the function is defined, which tells namesakes apart */
    uint32_t line;
    uint64_t address;
    bool is_kernel;
    bool is_unresolved; /* although `function` says what to call it */
};

/* Equal descriptions give the same frame. */
const struct sonde_frame *sonde_import_frame(struct sonde_profile *profile,
                                             const struct sonde_named_frame *frame);

/* The stack with one more frame inside `caller`. Begin with stack 0 and the outermost frame. */
uint32_t sonde_import_callee(struct sonde_profile *profile, uint32_t caller,
                             const struct sonde_frame *frame);

/* A stack of one frame, for one that may be cut or broken: its callees inherit the flags. */
uint32_t sonde_import_root(struct sonde_profile *profile, const struct sonde_frame *frame,
                           unsigned flags);

/* Equal arguments give the same thread, and an equal pid the same process (or, without a pid, an
 * equal name). Pass -1 and empty names for what the file does not have. */
const struct sonde_profile_thread *sonde_import_thread(struct sonde_profile *profile, int64_t pid,
                                                       int64_t tid, struct sonde_text process_name,
                                                       struct sonde_text thread_name);

/* A lasting copy, for an event's strings. */
const char *sonde_import_text(struct sonde_profile *profile, struct sonde_text text);

/* Says that samples have this weight, and returns its place in their `amounts`. The first is the
 * default, and an equal name gives the same one. An amount of 0 leaves a sample out of it. */
unsigned sonde_import_weight(struct sonde_profile *profile, struct sonde_text name,
                             enum sonde_unit unit, unsigned decimals, bool is_sampled);

/* Leaves the number of samples as the default, though they have weights. */
void sonde_import_counts_by_default(struct sonde_profile *profile);

/* Adds a copy of the event, unless its count is 0. Set at least `type`, `thread` and `count`; a
 * NULL `command` is the process's name. Events may come in any order; those of equal time keep
 * theirs. */
void sonde_import_event(struct sonde_profile *profile, const struct sonde_event *event);

/* Set what the file tells: has_time, sample_period, skipped_lines (the model warns of those),
 * and lost[]. Counts, totals and the time range are filled in afterwards. */
struct sonde_facts *sonde_import_facts(struct sonde_profile *profile);

#endif
