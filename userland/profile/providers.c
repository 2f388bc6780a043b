/* --provider: which providers' events a recording takes. */
#include "profile.h"
#include <profiling.h>
#include <sonde/selection.h>
#include <stdio.h>

static char selected[SONDE_MAX_SELECTION + 1];

static void check(const char *text)
{
    struct sonde_selection selection;
    struct sonde_part part;
    if (!sonde_read_selection(text, &selection, &part))
        fail("--provider: " SONDE_MISTAKE_FORMAT, SONDE_MISTAKE_ARGUMENTS(part));
}

void add_providers(const char *text)
{
    size_t size = strlen(selected), room = sizeof selected - size;
    check(text);
    if ((size_t)snprintf(selected + size, room, "%s%s", size ? "," : "", text) >= room)
        fail("--provider: a selection has %d characters at most", SONDE_MAX_SELECTION);
    check(selected);
}

void select_providers(pid_t target)
{
    bool is_named_as_type = request.options.event_mask & SONDE_MASK(SONDE_PROVIDER);
    if ((*selected || is_named_as_type) && profiling_select(target, *selected ? selected : "*") < 0)
        fail_call("select providers for", target);
}
