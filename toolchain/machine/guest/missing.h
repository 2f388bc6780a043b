/* What the guest's programs asked for in vain, so that a failure can be explained. */
#ifndef MACHINE_GUEST_MISSING_H
#define MACHINE_GUEST_MISSING_H

#include "machine/guest/link.h"
#include "machine/guest/staging.h"

enum {
    MISSING_KEPT = 3
};

/* Empty when zeroed. */
struct missing {
    char text[LINK_PATH_LIMIT]; /* as far as it has come */
    size_t size;
    char *latest[MISSING_KEPT]; /* the lines of advice, newest first */
};

/* Takes bytes of LINK_MISSING. */
void missing_receive(struct missing *missing, const struct staging *staging, const char *bytes,
                     size_t size);
void missing_explain(const struct missing *missing, void (*say)(const char *format, ...));
void missing_free(struct missing *missing);

#endif
