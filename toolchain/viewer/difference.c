/* What changed since the base recording, for one weight. */
#include "analysis/diff.h"
#include "analysis/figures.h"
#include "viewer/data.h"

/* This stands for no bound. The page holds the difference of two such numbers exactly. */
#define BOUND(amount) sonde_round(SONDE_MIN(amount, 0x1p50))
#define INTERVAL_VALUES(change)                                        \
    BOUND((change).least[SONDE_OLD]), BOUND((change).most[SONDE_OLD]), \
        BOUND((change).least[SONDE_NEW]), BOUND((change).most[SONDE_NEW])
#define CHANGE_VALUES(change)                                                         \
    sonde_round((change).amount[SONDE_OLD]), sonde_round((change).amount[SONDE_NEW]), \
        sonde_change_is_real(&(change))

static void add_entries(struct page_data *data, struct table *table,
                        const struct sonde_diff_entry *entries, size_t count)
{
    TABLE_COLUMNS(table, "name", "isKernel", "parent", "oldSelf", "newSelf", "isSelfReal",
                  "oldTotal", "newTotal", "isTotalReal", "oldSelfLeast", "oldSelfMost",
                  "newSelfLeast", "newSelfMost", "oldTotalLeast", "oldTotalMost", "newTotalLeast",
                  "newTotalMost");
    for (const struct sonde_diff_entry *entry = entries; count-- > 0; entry++) {
        TABLE_ROW(table, data_string(data, entry->name), entry->is_kernel, entry->parent,
                  CHANGE_VALUES(entry->self), CHANGE_VALUES(entry->total),
                  INTERVAL_VALUES(entry->self), INTERVAL_VALUES(entry->total));
    }
}

void add_difference(struct page_data *data, const struct sonde_weight *weight, size_t index)
{
    struct sonde_profile *const profiles[] = {data->options->base, data->profile};
    struct sonde_error error;
    struct sonde_weight shared = *weight;
    if (!sonde_can_compare(profiles, &shared, &error)) {
        data_text_member(data, "whyIncomparable", error.message);
        return;
    }
    if (!sonde_ran_alike(profiles, &error))
        data_text_member(data, "differenceDoubt", error.message);
    struct sonde_diff diff = sonde_diff_by_stack(profiles, &shared);
    data_text_member(data, "differenceUnit", sonde_unit_name(diff.weight.unit));
    data_number_member(data, "differenceDecimals", diff.weight.decimals);
    add_entries(data, data_table(data, "changedCalls%zu", index), diff.tree.items, diff.tree.count);
    add_entries(data, data_table(data, "changedFunctions%zu", index), diff.functions.items,
                diff.functions.count);
    sonde_diff_free(&diff);
    data_trust_member(data, "baseTrust", data->options->base, &shared);
}
