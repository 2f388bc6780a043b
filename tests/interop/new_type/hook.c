/* The hook of a type that new_type_test.sh adds. It goes into the core's recorder. */
#include "hook.h"

void sonde_record_dma(uintptr_t buffer, size_t size, bool is_write);

void sonde_record_dma(uintptr_t buffer, size_t size, bool is_write)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_DMA);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, sonde_mask_of(SONDE_DMA))
        SONDE_RECORD(out, writer, hook, SONDE_DMA, 3, 0, SONDE_CALLER(hook))
            out = sonde_put_word(sonde_put_word(sonde_put_word(out, buffer), size), is_write);
    sonde_leave(hook);
}
