/* The parts of `profile`. They use POSIX, <err.h> and <profiling.h>, so any libc will do. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include <sonde/calls.h>
#include <stdbool.h>
#include <sys/types.h>

#define UNUSED __attribute__((unused))

enum {
    WHOLE_SYSTEM = -1
};
enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128
};

enum action {
    ENABLE = 1,
    DISABLE = 2,
    FREE = 4,
    WAIT = 8
};
enum format {
    FORMAT_BY_NAME,
    FORMAT_JSON,
    FORMAT_SONDE
};

/* options.c: what the command line asks for, once it has been checked. */
struct request {
    pid_t pid;      /* of -p, or WHOLE_SYSTEM, or 0 for the command's own */
    char **command; /* null if there is none */
    unsigned actions;
    const char *output_path;
    enum format format;
    bool quiet;
    bool prints_counters;
    bool names_heap_events; /* and not only `all` */
    struct sonde_options options;
};

extern struct request request;

void read_command_line(char **argv);

/* message.c */
int failure_status(void);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_call(const char *verb, pid_t pid);

/* values.c: each fails with a message on a value that it cannot read. */
uint64_t parse_number(const char *what, const char *text, uint64_t smallest, uint64_t largest);
uint64_t parse_size(const char *what, const char *text, uint64_t smallest, uint64_t largest);
int parse_choice(const char *what, const char *text, const char *const choices[]);
uint64_t parse_event_types(const char *text);
void print_event_types(const char *separator);
char **split_command(const char *text);

/* child.c: a process that waits at a gate until the recording is on. */
struct child {
    pid_t pid;
    int gate;
};

/* Its path. It exits if there is none. */
const char *find_program(const char *name);
struct child start_command(const char *path, char **command);
struct child start_input_watcher(void);
void open_gate(const struct child *child);
void end_recording_on_signals(const struct child *child, pid_t target);
int wait_for_child(const struct child *child);
void dismiss_child(const struct child *child);
void wait_for_input(void);

/* probes.c. `program` is null without a command. set_probes() says why if it returns false. */
void add_probe(const char *text);
bool has_probes(void);
void find_probes(const char *program, pid_t pid);
bool set_probes(pid_t target);
struct binary;
struct function;
/* Returns why it was refused, or null. */
const char *request_probe(pid_t target, const struct binary *binary,
                          const struct function *function, const char *name, unsigned flags);

/* allocators.c. What cannot be seen is an error if it was asked for by name, and else a warning. */
void find_allocators(const char *program, pid_t pid);
void watch_allocators(pid_t target);

/* providers.c */
void add_providers(const char *text);
void select_providers(pid_t target);

/* counters.c */
struct sonde_source;
void set_sample_source(const char *text);
void print_counters(struct sonde_source *source);

/* output.c */
struct output {
    const char *path;
    int fd;
    bool is_json;
    bool keeps_chunks; /* else they are written as they come, and forgotten */
    uint8_t *chunks;
    size_t size, capacity;
};

struct totals {
    uint64_t recorded, lost;
};

struct output open_output(const char *path);
struct output open_default_output(const char *program, pid_t pid);
bool write_all(const struct output *output, const void *bytes, size_t size);
bool add_chunks(struct output *output, const void *chunks, size_t size);
bool finish_output(struct output *output, struct totals totals);

/* branches.c. `program` is null without a command. */
void set_branches(const char *value);
void set_aux_size(const char *value);
void prepare_branches(const char *program, pid_t pid);
void map_branches(pid_t target);
bool collect_branches(pid_t target, struct output *output);

/* decode.c: counts the kept chunks' events, and writes them if the output is JSON. */
bool decode_chunks(const struct output *output, struct totals *totals);

#endif
