/* Declaring the events of the kernel's own providers. SONDE_EMIT() is their hook. */
#ifndef PROFILING_EVENTS_H
#define PROFILING_EVENTS_H

#include "boot/boot.h"
#include "sonde.h"

#define KERNEL_EVENT(name, definition)                    \
    static struct sonde_kernel_event name;                \
    static void add_##name(void)                          \
    {                                                     \
        if (sonde_add_event(&(name), definition))         \
            panic("malformed definition %s", definition); \
    }                                                     \
    INITCALL(add_##name)

#endif
