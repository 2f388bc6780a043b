/* The inside of a profile, shared by the files of model/ and the readers that fill it. */
#ifndef SONDE_MODEL_PROFILE_H
#define SONDE_MODEL_PROFILE_H

#include "base/map.h"
#include "model/model.h"
#include "read/input.h"
#include "read/sonde_read.h"

enum {
    /* A process may still be sampled on its way out, but not after this many more have exited. */
    MODEL_LINGERING = 1024,
    MODEL_MOST_RANGES = 65536 /* in one space */
};

/* Each of these begins with what the public header shows of it. */

struct model_mapping {
    struct sonde_profile_mapping shown;
    bool is_code, was_sought;
    struct sonde_object *object;
};

struct model_range {
    uint64_t start, end;
    struct model_mapping *mapping;
};

/* What is mapped in a process, or in the kernel, at the walk's present event. */
struct model_space {
    SONDE_ARRAY(struct model_range) ranges; /* sorted, and apart */
    const char *executable;
    uint64_t layout; /* a hash that is equal where code addresses mean the same */
    uint64_t losses; /* how many losses of state it has been cleared for */
    bool is_doubtful;
};

struct model_process {
    struct sonde_profile_process shown;
    struct model_process *next_life; /* of the same pid */
    unsigned part;                   /* of a sum */
    struct {
        struct model_space space;
        const char *command;
        size_t inherited_ranges;
        bool was_created, has_exited;
    } now;
};

struct model_span {
    const char *name;
    uint64_t time_ns, total_ns, overhead_ns;
    bool has_totals;
};

/* What a thread has done since the last reading of its run time. */
struct model_unread {
    uint64_t since_ns, clocked_ns, samples;
    bool is_open; /* it may have run */
};

struct model_thread {
    struct sonde_profile_thread shown;
    struct model_thread *next_life; /* of the same tid in the same process */
    uint64_t last_reading[SONDE_RUN_TIME_FIELDS];
    uint32_t last_reading_has, counted; /* a bit for each field */
    struct sonde_counter_total counters[SONDE_RUN_TIME_FIELDS];
    struct model_unread unread;
    struct {
        SONDE_ARRAY(struct model_span) spans;
        uint64_t selected_spans; /* open ones that the filter matches */
        bool has_exited;
    } now;
};

struct model_frame {
    struct sonde_frame shown;
    struct sonde_place place;
    const struct sonde_line *lines;
    size_t line_count;
    bool is_in_part; /* of its function, which the compiler split off */
};

struct model_imported_event {
    uint64_t time_ns, count, duration_ns;
    const char *command;
    const void *details; /* the event's union; NULL for a sample */
    uint32_t thread, stack, order;
    uint16_t cpu;
    uint8_t type, amount_count;
    bool has_duration;
};

struct model_owned {
    void *object;
    void (*release)(void *object);
};

/* Objects that are found by a key, and by their index. */
#define MODEL_TABLE(type)           \
    struct {                        \
        type **items;               \
        size_t count, capacity;     \
        struct sonde_interner keys; \
    }

struct model_weight;

struct sonde_profile {
    struct sonde_facts facts;
    struct sonde_input input;
    struct sonde_finder *finder;
    struct sonde_arena arena;
    struct sonde_profile *whole; /* the sum that it is a part of, and that has its strings */
    struct sonde_interner strings;
    const char *empty; /* the interned "" */
    SONDE_ARRAY(struct model_owned) owned;
    SONDE_ARRAY(const char *) warnings;
    size_t finder_warnings;     /* how many of the finder's are among them */
    struct sonde_error failure; /* why it can be read no further; empty until then */

    /* Events come from one of these. */
    struct sonde_sum *sum;
    struct sonde_source *source;
    bool is_drained; /* its chunks came as they were written, so that a whole input has its stop */
    struct sonde_map source_strings; /* by index: the interned copy */
    SONDE_ARRAY(struct model_imported_event) imported;
    uint64_t imported_counts;                   /* their sum */
    SONDE_ARRAY(struct model_weight *) weights; /* its own, the default first */
    size_t leading_weights;                     /* how many of them come before the standard ones */
    struct sonde_map port_names[SONDE_NAME_KINDS]; /* by number: the latest, interned */

    SONDE_ARRAY(struct model_process *) processes;
    SONDE_ARRAY(struct model_thread *) threads;
    struct sonde_map first_processes, first_threads; /* by pid; by process and tid */
    MODEL_TABLE(struct model_mapping) mappings;
    MODEL_TABLE(struct sonde_description) descriptions;
    MODEL_TABLE(struct sonde_function) functions;
    MODEL_TABLE(struct model_frame) frames;
    size_t frames_with_lines_wanted;
    bool maps_programs; /* the kernel records mappings, so no code lies outside them */

    SONDE_ARRAY(struct sonde_stack) stacks;
    uint32_t *stack_slots;
    size_t stack_slot_count, hashed_stacks;
    struct sonde_repairs *repairs;
    SONDE_ARRAY(const struct sonde_frame *) listed_frames;

    struct sonde_hiding *hiding; /* NULL if every frame is shown */
    struct sonde_filter filter;
    bool has_filter;
    struct sonde_map name_verdicts, span_verdicts, function_verdicts; /* by string, or index */
    SONDE_ARRAY(uint16_t) stack_verdicts;

    struct {
        bool has_seen_records, is_done;
        uint64_t last_event_ns;
        struct sonde_interner definitions; /* the string indexes that providers' events name */
    } survey;

    struct model_walk {
        uint64_t types;
        size_t next_imported;
        struct sonde_event event;
        const struct sonde_record *record; /* that it was made from */
        struct sonde_value values[SONDE_MOST_VALUES];
        struct sonde_buffer texts; /* of those values */
        struct sonde_stack_quality quality[SONDE_TYPE_COUNT];

        struct sonde_map processes, threads; /* the present lives */
        struct model_thread *last_thread;
        struct model_space kernel_space;
        struct model_process *exited[MODEL_LINGERING]; /* the latest, whose spaces are kept */
        uint64_t exits, inherited_ranges;
        uint64_t losses, lost_until_ns; /* of state */
    } walk;
};

static inline struct model_process *model_process_of(const struct model_thread *thread)
{
    return (struct model_process *)thread->shown.process;
}

/* profile.c */
extern const struct sonde_read_memory sonde_host_memory;
struct sonde_profile *sonde_profile_new(struct sonde_profile *whole);
/* Has the object released when the profile is closed, newest first. */
void sonde_profile_own(struct sonde_profile *profile, void *object, void (*release)(void *object));
/* A lasting copy, up to any NUL. */
const char *sonde_keep_text(struct sonde_profile *profile, const void *text, size_t size);
/* The same for the source's string with this index, at a cost that does not grow with its size. */
const char *sonde_keep_string(struct sonde_profile *profile, uint64_t index);
const char *sonde_keep_hex(struct sonde_profile *profile, struct sonde_slice bytes);
/* Without its folder. */
const char *sonde_file_name(struct sonde_profile *profile, const char *path);

/* survey.c: fills in the facts once the input is read, and rewinds. */
void sonde_survey(struct sonde_profile *profile);
/* A reader that passes over all records anyway may show them to the survey beforehand. */
sonde_record_watcher sonde_survey_record;

/* run_time.c: sees each of the survey's records, and at its end sums the threads' run times. */
void sonde_survey_run_time(struct sonde_profile *profile, struct model_thread *thread,
                           const struct sonde_record *record);
void sonde_total_run_times(struct sonde_profile *profile);

/* flaws.c: warns of what the facts say is missing. */
void sonde_warn_of_flaws(struct sonde_profile *profile);

/* Whether a table of `count` things may have one more. If not, the profile fails. */
static inline bool sonde_has_room(struct sonde_profile *profile, size_t count, size_t limit,
                                  const char *things)
{
    if (count >= limit)
        sonde_profile_fail(profile, "the input has more %s than the limit of %zu", things, limit);
    return count < limit;
}

/* walk.c: follows the record, and makes an event of it if the walk needs its type. */
bool sonde_take_record(struct sonde_profile *profile, const struct sonde_record *record,
                       bool wants_stack, struct sonde_event *event);

/* tasks.c */
struct model_process *sonde_add_process(struct sonde_profile *profile, int64_t pid);
struct model_thread *sonde_add_thread(struct sonde_profile *profile, struct model_process *process,
                                      int64_t tid);
/* Applies a record to the processes, threads and mappings, and returns its thread. */
struct model_thread *sonde_follow_record(struct sonde_profile *profile,
                                         const struct sonde_record *record);
/* Forgets what the walk has seen of them. */
void sonde_reset_tasks(struct sonde_profile *profile);

/* space.c */
struct model_mapping *sonde_intern_mapping(struct sonde_profile *profile,
                                           const struct sonde_record *mmap);
/* The process's space, or with NULL the kernel's, emptied if state was lost since its last use. */
struct model_space *sonde_space_of(struct sonde_profile *profile, struct model_process *process);
/* Empties it, and trusts it again. */
void sonde_space_restart(struct model_space *space, const char *executable);
/* Empties it, and stops addresses outside mappings from being guessed at. */
void sonde_space_distrust(struct model_space *space);
void sonde_space_inherit(struct model_space *space, const struct model_space *parent);
/* NULL unmaps. False if the space is full, so that some addresses were left unmapped. */
bool sonde_space_map(struct model_space *space, uint64_t start, uint64_t size,
                     struct model_mapping *mapping);
struct model_mapping *sonde_space_find(const struct model_space *space, uint64_t address);

/* frames.c */
struct model_site {
    struct sonde_profile *profile;
    const struct model_space *space;
    bool is_kernel;
    struct sonde_object *perf_map; /* names the code that the process generated; or NULL */
    uint64_t layout;               /* the space's, and that of the perf map */
};
/* The process's present site, or with NULL the kernel's. */
struct model_site sonde_site_of(struct sonde_profile *profile, struct model_process *process);
bool sonde_locate(const struct model_site *site, uint64_t address, struct sonde_place *place);
const struct sonde_frame *sonde_frame_at(const struct model_site *site, uint64_t address,
                                         bool is_return);
/* The frame for this key; a new one has no function yet. */
struct model_frame *sonde_intern_frame(struct sonde_profile *profile, const void *key, size_t size);
const struct sonde_function *sonde_unresolved_function(struct sonde_profile *profile,
                                                       const char *object, uint64_t address,
                                                       bool is_relative, bool is_kernel);

/* stacks.c */
uint32_t sonde_push_flagged_frame(struct sonde_profile *profile, uint32_t caller,
                                  const struct sonde_frame *frame, unsigned flags);

/* repair.c */
uint32_t sonde_repair_stack(struct sonde_profile *profile, struct model_process *process,
                            const struct sonde_record *record);

/* events.c: fills in what is particular to the event's type. */
void sonde_translate_record(struct sonde_profile *profile, const struct sonde_record *record,
                            struct sonde_event *event);
/* The record's text; or if it has none, what the port has named its lock or handler. */
const char *sonde_name_in(struct sonde_profile *profile, const struct sonde_record *record);

/* providers.c */
const struct sonde_description *sonde_describe(struct sonde_profile *profile, uint64_t string);
void sonde_translate_provided(struct sonde_profile *profile, const struct sonde_record *record,
                              struct sonde_event *event);

/* filter.c: must see every signpost, and every event in order. */
bool sonde_filter_selects(struct sonde_profile *profile, const struct sonde_event *event);

/* named_dump.c */
void sonde_write_named_dump(struct sonde_profile *profile, uint64_t types,
                            struct sonde_output *output);

/* import.c */
/* Leaves its origin in a function's label only if it has a namesake. */
void sonde_label_imported(struct sonde_profile *profile);
void sonde_sort_imported(struct sonde_profile *profile);
bool sonde_next_imported(struct sonde_profile *profile, struct sonde_event *event);

#endif
