/* How each machine reaches the legacy virtio console that carries the link. */
#ifndef HOST_TRANSPORT_H
#define HOST_TRANSPORT_H

#include "lib/base.h"

#define VIRTIO_TRANSMIT_QUEUE 1
#define VIRTIO_QUEUE_SIZE 128
#define VIRTIO_DRIVER_READY 7 /* seen, known and driven */

extern const uintptr_t transport_ram_start;

/* Gives the device its queue, by physical address. False if there is no such device. */
bool transport_start(uintptr_t queue);
void transport_notify(void);

#endif
