/* Shows a page in the user's browser. */
#ifndef SONDE_VIEWER_DESKTOP_H
#define SONDE_VIEWER_DESKTOP_H

/* Does nothing without a desktop, and does not wait for the browser. */
void open_on_desktop(const char *path);

#endif
