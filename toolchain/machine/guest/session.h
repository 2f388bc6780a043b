/* One run of the reference kernel, from boot to the end. */
#ifndef MACHINE_GUEST_SESSION_H
#define MACHINE_GUEST_SESSION_H

#include "machine/guest/launch.h"
#include "machine/outcome.h"

/* Always decides the outcome. `capture` takes /dev/host/recording, and may be NULL. */
void session_run(const struct guest_settings *settings, const struct staging *staging,
                 struct capture *capture, struct outcome *outcome);

#endif
