/* Brings what the user named into the guest. */
#ifndef MACHINE_GUEST_PROGRAMS_H
#define MACHINE_GUEST_PROGRAMS_H

#include "machine/guest/staging.h"

/* Puts a program on the guest's PATH, and any other file or a folder in its working directory.
 * SOURCE:TARGET puts either at TARGET. */
bool staging_add(struct staging *staging, const char *path, struct sonde_error *error);
/* Brings a program, as a shell would name it, and makes it the job's next argument. */
bool staging_add_command(struct staging *staging, const char *name, struct sonde_error *error);

#endif
