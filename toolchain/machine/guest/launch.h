/* Starts QEMU with the reference kernel. */
#ifndef MACHINE_GUEST_LAUNCH_H
#define MACHINE_GUEST_LAUNCH_H

#include "machine/guest/staging.h"
#include "machine/ram.h"

struct guest_settings {
    uint64_t cpus;
    uint64_t memory;              /* 0: enough for the staged files and more */
    const char *kernel_arguments; /* or NULL */
    const char *out_folder;       /* or NULL */
    bool uses_wall_clock;
    bool is_on_console;    /* the user's terminal is the guest's console */
    struct tracer *tracer; /* or NULL */
    const char *own_name;  /* with a tracer: sonde's argv[0] */
};

/* A running machine, and sonde's ends of its pipes. */
struct guest {
    struct emulator emulator;
    struct ram ram;
    int link, console, keyboard;
    int complaints; /* a file with QEMU's own messages */
};

/* End it also after a failure. */
bool guest_launch(struct guest *guest, const struct guest_settings *settings,
                  const struct staging *staging, struct sonde_error *error);
void guest_end(struct guest *guest);

#endif
