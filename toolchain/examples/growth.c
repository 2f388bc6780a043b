/* An example of libsonde's analyses: which functions grew between two recordings.
 *
 *     cc growth.c $(pkg-config --cflags --libs libsonde) -o growth
 *     ./growth old.sonde new.sonde */
#include <libsonde.h>

#include <stdio.h>

static bool print_growth(struct sonde_profile *const profiles[2], struct sonde_error *error)
{
    struct sonde_weight weight = *sonde_profile_weight(profiles[SONDE_OLD], 0);
    if (!sonde_can_compare(profiles, &weight, error))
        return false;
    struct sonde_diff diff = sonde_diff_by_stack(profiles, &weight);
    for (size_t i = 0; i < diff.functions.count; i++) {
        const struct sonde_diff_entry *function = &diff.functions.items[i];
        double growth = function->self.amount[SONDE_NEW] - function->self.amount[SONDE_OLD];
        if (growth > 0 && sonde_change_is_real(&function->self))
            printf("+%s %s\n", sonde_weight_figure(&diff.weight, (uint64_t)growth).text,
                   function->name);
    }
    sonde_diff_free(&diff);
    return !sonde_profile_failed(profiles[SONDE_OLD], error) &&
           !sonde_profile_failed(profiles[SONDE_NEW], error);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s OLD NEW\n", argv[0]);
        return 2;
    }
    struct sonde_error error;
    struct sonde_profile *profiles[2] = {NULL, NULL};
    bool is_done = (profiles[SONDE_OLD] = sonde_profile_open(argv[1], NULL, &error)) &&
                   (profiles[SONDE_NEW] = sonde_profile_open(argv[2], NULL, &error)) &&
                   print_growth(profiles, &error);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    sonde_profile_close(profiles[SONDE_OLD]);
    sonde_profile_close(profiles[SONDE_NEW]);
    return !is_done;
}
