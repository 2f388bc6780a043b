/* The link's device on a PC: a PCI function with its registers in I/O ports. */
#include "host/transport.h"

#include "x86.h"

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT 0xcfc
#define PCI_SLOTS 32
#define PCI_IDENTITY 0x00
#define PCI_COMMAND 0x04
#define PCI_FIRST_BAR 0x10
#define PCI_PORTS_AND_DMA 0x405 /* and no interrupt line */
#define VIRTIO_CONSOLE_IDENTITY 0x10031af4

/* The firmware need not assign any, so these free ports are taken. */
#define PORTS 0xe000
#define QUEUE_PAGE (PORTS + 8)
#define QUEUE_SIZE (PORTS + 12)
#define QUEUE_SELECT (PORTS + 14)
#define QUEUE_NOTIFY (PORTS + 16)
#define DEVICE_STATUS (PORTS + 18)

const uintptr_t transport_ram_start = 0;

static void pci_select(unsigned slot, unsigned offset)
{
    port_write32(PCI_ADDRESS_PORT, 1U << 31 | slot << 11 | offset);
}

unsigned transport_find(void)
{
    for (unsigned slot = 0; slot < PCI_SLOTS; slot++) {
        pci_select(slot, PCI_IDENTITY);
        if (port_read32(PCI_DATA_PORT) != VIRTIO_CONSOLE_IDENTITY)
            continue;
        pci_select(slot, PCI_FIRST_BAR);
        port_write32(PCI_DATA_PORT, PORTS);
        pci_select(slot, PCI_COMMAND);
        port_write16(PCI_DATA_PORT, PCI_PORTS_AND_DMA);
        port_write16(QUEUE_SELECT, VIRTIO_TRANSMIT_QUEUE);
        return port_read16(QUEUE_SIZE);
    }
    return 0;
}

void transport_start(uintptr_t queue)
{
    port_write32(QUEUE_PAGE, queue >> PAGE_SHIFT);
    port_write8(DEVICE_STATUS, VIRTIO_DRIVER_READY);
}

void transport_notify(void)
{
    port_write16(QUEUE_NOTIFY, VIRTIO_TRANSMIT_QUEUE);
}
