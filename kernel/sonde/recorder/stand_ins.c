/* A private memcpy and memset, where a compiler calls them for structs whatever the source says. */
#include "internal.h"

#if defined(SONDE_ONE_FILE) && \
    (!defined(__OPTIMIZE__) || \
     (defined(__riscv) && __riscv_xlen == 32 && defined(__OPTIMIZE_SIZE__)))

static void *sonde_memcpy(void *to, const void *from, size_t size) __asm__("memcpy");
static void *sonde_memset(void *to, int value, size_t size) __asm__("memset");

__attribute__((used)) static void *sonde_memcpy(void *to, const void *from, size_t size)
{
    sonde_copy(to, from, size);
    return to;
}

__attribute__((used)) static void *sonde_memset(void *to, int value, size_t size)
{
    while (size--)
        ((volatile uint8_t *)to)[size] = (uint8_t)value;
    return to;
}

#endif
