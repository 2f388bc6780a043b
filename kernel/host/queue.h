/* Sends frames to the host without copying them. The kernel lock guards the frame being built. */
#ifndef HOST_QUEUE_H
#define HOST_QUEUE_H

#include "host/protocol.h"
#include "lib/base.h"

/* False if the machine has no device for it. */
bool queue_start(void);
bool queue_is_started(void);
/* Adds physically contiguous bytes to the frame. They must stay in place until it is sent. */
void queue_add(const void *bytes, size_t size);
/* Returns when the host has taken the frame. */
void queue_send(enum link_channel channel);

#endif
