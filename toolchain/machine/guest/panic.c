/* The kernel has no symbols of its own, so its backtrace is named here. */
#include "machine/guest/panic.h"

#include "base/memory.h"
#include "symbols/finder.h"

static const char *function_at(struct sonde_finder *finder, uint64_t address)
{
    struct sonde_place place;
    if (!sonde_finder_place_kernel(finder, NULL, address, &place))
        return NULL;
    const struct sonde_symbol *symbol = sonde_object_symbol(place.object, place.address);
    return symbol ? symbol->raw_name : NULL;
}

char *panic_line_with_name(const char *line, const char *kernel_path)
{
    const char *number = NULL, *name = NULL;
    for (const char *found = line; (found = strstr(found, " 0x")); found++)
        number = found;
    char *rest;
    struct sonde_finder *finder = sonde_finder_new();
    /* A call may be its function's last instruction. */
    bool is_return = strstr(line, "called from");
    if (number && sonde_finder_add_file(finder, kernel_path, NULL))
        name = function_at(finder, strtoull(number, &rest, 16) - is_return);
    char *named = name ? sonde_format("%.*s (%s)%s", (int)(rest - line), line, name, rest)
                       : sonde_duplicate(line, strlen(line));
    sonde_finder_free(finder);
    return named;
}
