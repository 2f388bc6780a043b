/* How each machine reaches the legacy virtio console that carries the link. */
#ifndef HOST_TRANSPORT_H
#define HOST_TRANSPORT_H

#include "lib/base.h"

#define VIRTIO_TRANSMIT_QUEUE 1
#define VIRTIO_DRIVER_READY 7 /* seen, known and driven */

extern const uintptr_t transport_ram_start;

/* Finds the device, and returns how many entries its queue has, or 0 if there is none. */
unsigned transport_find(void);
/* Gives the device its queue, by physical address. */
void transport_start(uintptr_t queue);
void transport_notify(void);

#endif
