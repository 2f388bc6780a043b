/* The link's device on QEMU's virt board: one of eight memory-mapped slots. */
#include "host/transport.h"

#include "arch/arch.h"

#define FIRST_SLOT 0x10001000
#define SLOTS 8
#define VIRTIO_CONSOLE 3
#define VIRTIO_LEGACY 1

/* In 32-bit words. */
enum {
    VERSION = 0x04 / 4,
    DEVICE_KIND = 0x08 / 4,
    GUEST_PAGE_SIZE = 0x28 / 4,
    QUEUE_SELECT = 0x30 / 4,
    QUEUE_SIZE_LIMIT = 0x34 / 4,
    QUEUE_SIZE = 0x38 / 4,
    QUEUE_ALIGNMENT = 0x3c / 4,
    QUEUE_PAGE = 0x40 / 4,
    QUEUE_NOTIFY = 0x50 / 4,
    DEVICE_STATUS = 0x70 / 4,
};

const uintptr_t transport_ram_start = 0x80000000;
static volatile uint32_t *registers;

unsigned transport_find(void)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        registers = map_mmio(FIRST_SLOT + slot * PAGE_SIZE);
        if (registers[DEVICE_KIND] != VIRTIO_CONSOLE || registers[VERSION] != VIRTIO_LEGACY)
            continue;
        registers[QUEUE_SELECT] = VIRTIO_TRANSMIT_QUEUE;
        return registers[QUEUE_SIZE_LIMIT];
    }
    return 0;
}

void transport_start(uintptr_t queue)
{
    registers[GUEST_PAGE_SIZE] = PAGE_SIZE;
    registers[QUEUE_SIZE] = registers[QUEUE_SIZE_LIMIT];
    registers[QUEUE_ALIGNMENT] = PAGE_SIZE;
    registers[QUEUE_PAGE] = queue >> PAGE_SHIFT;
    registers[DEVICE_STATUS] = VIRTIO_DRIVER_READY;
}

void transport_notify(void)
{
    registers[QUEUE_NOTIFY] = VIRTIO_TRANSMIT_QUEUE;
}
