/* [PLACE:]FUNCTION[%return]: how --probe and --branches name functions. */
#ifndef PROFILE_PATTERNS_H
#define PROFILE_PATTERNS_H

#include "symbols.h"

struct pattern {
    const char *verb, *text; /* for messages: "cannot VERB TEXT: ..." */
    const char *place;       /* a binary or a source file, or "" */
    const char *name;
    bool is_prefix, wants_returns;
    struct binary *binary; /* where it was found */
    struct pattern *next;
};

/* Both fail with a message: on a malformed text, and unless the pattern has one meaning. */
struct pattern *read_pattern(const char *verb, const char *text);
void find_pattern(struct pattern *pattern, struct binary **binaries);

/* The next of its binary's functions that it stands for. `last` is null at first. */
const struct function *next_match(const struct pattern *pattern, const struct function *last);
/* As the user wrote it, if the symbol is that name mangled. */
const char *name_of_match(const struct pattern *pattern, const struct function *function);
/* Why no call of it could be seen, or null. */
const char *why_never_called(const struct function *function);

_Noreturn void fail_pattern(const struct pattern *pattern, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
