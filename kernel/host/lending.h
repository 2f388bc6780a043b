/* Folders of the host that the guest can read at their own paths. */
#ifndef HOST_LENDING_H
#define HOST_LENDING_H

/* Attaches those that the initrd lists. */
void lending_start(void);

#endif
