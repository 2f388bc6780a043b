/* Fuzzes the reader of serial logs: a log that grows must give what the whole one gives. */
#include "input.h"
#include "read/chunks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *text = (const char *)bytes;
    struct sonde_log whole = {0}, growing = {0};
    sonde_log_read(&whole, text, size, false);
    size_t done = sonde_log_read(&growing, text, size / 2, true);
    sonde_log_read(&growing, text + done, size - done, false);
    require(whole.lines == growing.lines && whole.chunks.count == growing.chunks.count);
    sonde_log_free(&whole);
    sonde_log_free(&growing);
    use_input(bytes, size);
    return 0;
}
