/* Messages of QEMU's machine protocol. */
#include "machine/foreign/qmp.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct qmp_message message;
    struct sonde_error error;
    if (qmp_parse((const char *)data, size, &message, &error) &&
        strlen(message.description) >= sizeof message.description)
        abort();
    return 0;
}
