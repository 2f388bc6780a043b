/* The weights that an input brings with it. */
#include "model/weights.h"

#include "analysis/figures.h"

void sonde_add_weight(struct sonde_profile *profile, struct sonde_weight weight, bool leads)
{
    struct model_weight kept = {.shown = weight};
    kept.shown.title = weight.name;
    kept.shown.measure = SONDE_MEASURE_AMOUNT;
    SONDE_APPEND(profile->weights, (void *)sonde_arena_copy(&profile->arena, &kept, sizeof kept));
    profile->leading_weights += leads;
}

static void add_weights_of(struct sonde_profile *profile, unsigned type, bool leads)
{
    for (const struct sonde_type_field *field = sonde_type_row(type)->fields; field->name;
         field++) {
        struct sonde_weight weight = {
            .name = field->name, .types = SONDE_TYPE_BIT(type), .field = field->index};
        if (field->unit) {
            sonde_unit_named(field->unit, &weight.unit);
            sonde_add_weight(profile, weight, leads);
        }
    }
}

/* What the host counted is the point of its recording, whereas a kernel's events go with samples.
 */
void sonde_add_recorded_weights(struct sonde_profile *profile)
{
    for (int leads = 1; leads >= 0; leads--)
        for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
            if (profile->facts.events[type] && (sonde_type_row(type)->mask == 0) == leads)
                add_weights_of(profile, type, leads);
}
