/* libsonde: reads Sonde's recordings and other profilers' files. */
#ifndef LIBSONDE_H
#define LIBSONDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why a call failed, as a line for a person. */
struct sonde_error {
    char message[512];
};

void sonde_on_out_of_memory(void (*handler)(void));

#endif
