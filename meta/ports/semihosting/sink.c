/* Semihosting for Cortex-M. Each call stops the CPU, and without a debugger it is a HardFault. */
#include "sink.h"

enum {
    SYS_OPEN = 0x01,
    SYS_WRITE = 0x05,
    MODE_WRITE_BINARY = 5
};

static intptr_t call_host(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    const uintptr_t arguments[] = {first, second, third};
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return (intptr_t)result;
}

static bool write_file(intptr_t file, const void *bytes, size_t size)
{
    return call_host(SYS_WRITE, (uintptr_t)file, (uintptr_t)bytes, size) == 0;
}

bool semihosting_sink(void *path, const struct sonde_chunk_header *header, const void *payload)
{
    static intptr_t file = -1;
    size_t length = 0;
    while (((const volatile char *)path)[length])
        length++;
    if (file < 0)
        file = call_host(SYS_OPEN, (uintptr_t)path, MODE_WRITE_BINARY, length);
    return file >= 0 && write_file(file, header, sizeof *header) &&
           (header->length == 0 || write_file(file, payload, header->length));
}
