/* Lends folders to the guest, which reads them at their own paths and fetches only what it uses. */
#ifndef MACHINE_GUEST_LENDING_H
#define MACHINE_GUEST_LENDING_H

#include "machine/guest/link.h"
#include "machine/guest/staging.h"

bool lending_add(struct staging *staging, const char *folder, struct sonde_error *error);
/* Lends the folders that were installed with a program, such as an interpreter's modules. */
bool lending_add_own_folders(struct staging *staging, const char *program,
                             struct sonde_error *error);
/* What lies outside the lent folders, or cannot be read, gets an empty reply. */
void lending_answer(const struct sonde_interner *folders, const struct link_request *request,
                    struct link_reply *reply);

#endif
