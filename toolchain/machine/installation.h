/* Where sonde's other files are. The build folder is laid out like an installation. */
#ifndef MACHINE_INSTALLATION_H
#define MACHINE_INSTALLATION_H

#include "base/error.h"

/* The folder above bin/sonde, to be freed; or NULL. `sonde` is argv[0]. */
char *installation_prefix(const char *sonde, struct sonde_error *error);

#endif
