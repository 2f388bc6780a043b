/* What the kernel asks of the host, and tells it. All of it needs the kernel lock. */
#ifndef HOST_REQUESTS_H
#define HOST_REQUESTS_H

#include "host/protocol.h"
#include "lib/base.h"

/* The reply holds until the next request. */
const struct link_reply *host_ask(enum link_question question, const char *path, uint64_t offset,
                                  size_t size);
/* Names a syscall or a path that a program asked for in vain, in case the program then fails. */
void host_tell_missing(const char *pattern, ...) PRINTF_LIKE(1);

#endif
