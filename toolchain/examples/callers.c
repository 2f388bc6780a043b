/* An example of libsonde: who calls a function, and in how many samples.
 *
 *     cc callers.c $(pkg-config --cflags --libs libsonde) -o callers
 *     ./callers app.sonde malloc */
#include <libsonde.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The caller of the outermost call to the function, so that recursion counts once; or NULL. */
static const struct sonde_function *find_caller(struct sonde_profile *profile, uint32_t stack,
                                                const char *name)
{
    const struct sonde_frame *const *frames;
    for (size_t depth = sonde_profile_frames(profile, stack, &frames); depth > 1; depth--)
        if (strcmp(frames[depth - 2]->function->name, name) == 0)
            return frames[depth - 1]->function;
    return NULL;
}

static int print_callers(struct sonde_profile *profile, const char *name)
{
    /* The tables grow as events are walked, so a first walk tells how many functions there are. */
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE));
    while (sonde_profile_next(profile))
        continue;
    size_t function_count = sonde_profile_function_count(profile);
    uint64_t *samples = calloc(function_count + 1, sizeof *samples);
    if (!samples)
        return 1;

    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE));
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        const struct sonde_function *caller = find_caller(profile, event->stack, name);
        if (caller)
            samples[caller->index] += event->count;
    }
    for (uint32_t i = 0; i < function_count; i++)
        if (samples[i] > 0)
            printf("%" PRIu64 " %s\n", samples[i], sonde_profile_function(profile, i)->name);
    free(samples);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s FILE FUNCTION\n", argv[0]);
        return 2;
    }
    struct sonde_error error;
    struct sonde_profile *profile = sonde_profile_open(argv[1], NULL, &error);
    if (!profile) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    int status = print_callers(profile, argv[2]);
    const char *warning;
    for (size_t i = 0; (warning = sonde_profile_warning(profile, i)); i++)
        fprintf(stderr, "warning: %s\n", warning);
    if (sonde_profile_failed(profile, &error)) {
        fprintf(stderr, "%s\n", error.message);
        status = 1;
    }
    sonde_profile_close(profile);
    return status;
}
