/* Demangles C++ and Rust names, many in one run of c++filt. */
#include "symbols/internal.h"

#include <unistd.h>

bool sonde_is_mangled(const char *name)
{
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') && !strchr(name, '\n');
}

static bool run_filter(const struct sonde_object *object, const struct sonde_buffer *input,
                       struct sonde_buffer *output, struct sonde_error *error)
{
    const char *arguments[] = {"c++filt", "--no-verbose", "--no-strip-underscore", NULL};
    int copy = sonde_scratch_copy(input->items, input->count, error);
    if (copy < 0)
        return false;
    bool succeeded = sonde_run_binutils(object, arguments, copy, output, error);
    close(copy);
    return succeeded;
}

void sonde_demangle(struct sonde_object *object, const struct sonde_names *names)
{
    struct sonde_buffer input = {0}, output = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = *names->items[i];
        if (sonde_is_mangled(name)) {
            sonde_buffer_append(&input, name, strlen(name));
            sonde_buffer_append(&input, "\n", 1);
        }
    }
    if (input.count == 0)
        return;
    struct sonde_error error;
    if (run_filter(object, &input, &output, &error)) {
        char *rest = sonde_arena_copy(&object->arena, sonde_buffer_text(&output), output.count);
        for (size_t i = 0; i < names->count && *rest; i++)
            if (sonde_is_mangled(*names->items[i]))
                *names->items[i] = sonde_cut_line(&rest);
    } else {
        sonde_finder_warn(object->finder, "C++ and Rust names stay mangled: %s.", error.message);
    }
    sonde_buffer_free(&input);
    sonde_buffer_free(&output);
}
