/* Goes into the reference kernel: each write to /sys/kernel/dma is an event of the new type. */
#include "boot/boot.h"
#include "files/file.h"
#include "sonde.h"

void sonde_record_dma(uintptr_t buffer, size_t size, bool is_write);

static long start_transfer(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file, (void)buffer;
    if (sonde_wants(sonde_mask_of(SONDE_DMA)))
        sonde_record_dma(0xabc000, size, true);
    return (long)size;
}

static void transfers_init(void)
{
    static const struct file_operations operations = {.write = start_transfer};
    device_register("/sys/kernel/dma", 0200, &operations);
}
INITCALL(transfers_init);
