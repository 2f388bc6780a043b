/* Runs a command that starts QEMU, such as `make qemu`, and takes QEMU's start over.
 *
 * First on the command's PATH is a folder of shims: links to sonde under QEMU's names. A shim hands
 * its arguments, environment, folder and streams to the sonde that waits, which starts the real
 * QEMU as its own child. The shim stands in for it until it has ended. */
#ifndef MACHINE_FOREIGN_LAUNCHER_H
#define MACHINE_FOREIGN_LAUNCHER_H

#include "machine/emulator.h"
#include "machine/outcome.h"

#define LAUNCHER_SOCKET "socket"
/* Beside a shim, a link to the QEMU that the command named by its path. */
#define LAUNCHER_REAL_SUFFIX ".real"

enum {
    /* A shim passes its three streams, and then its working folder. */
    LAUNCHER_FOLDER = 3,
    LAUNCHER_DESCRIPTORS
};

/* Empty when zeroed. */
struct launcher {
    int descriptors[LAUNCHER_DESCRIPTORS]; /* the streams are those that QEMU would have had */
    char *folder;                          /* of shims; NULL if the command is QEMU itself */
    int listener, shim;
    struct emulator command;
};

/* Returns when the command asks for QEMU, with that request in `emulator`. `own_name` is
 * sonde's argv[0]. */
bool launcher_start(struct launcher *launcher, const char *own_name, char **command,
                    struct emulator *emulator, struct outcome *outcome);
/* Turns a second QEMU away, and notices a command that has killed the first. Either decides the
 * outcome. */
void launcher_check(struct launcher *launcher, struct outcome *outcome);
/* Tells the command that QEMU has exited with `status`, and waits for its end: briefly if the run
 * was ended for it. Returns the command's status, or `status` if it has none. */
int launcher_finish(struct launcher *launcher, int status, bool is_brief, struct outcome *outcome);
void launcher_close(struct launcher *launcher);

/* What sonde does when it is run under one of QEMU's names. Returns the exit status. */
int shim_main(char **arguments);

#endif
