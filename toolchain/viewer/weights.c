/* For each weight: what every event adds to it, by the same pass as the reports, and its trust. */
#include "analysis/figures.h"
#include "viewer/data.h"

/* Most people look for the code of the functions that the samples hit. */
static const double SAMPLE_HEAT = 4;

struct weighing {
    struct page_data *data;
    struct table *table;
    SONDE_ARRAY(double) by_stack;
    double whole;
};

static void add_amount(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct weighing *weighing = context;
    TABLE_ROW(weighing->table, EVENT_VALUES(weighing->data, event), amount);
    weighing->data->events_passed += event->count;
    *SONDE_AT(weighing->by_stack, event->stack) += (double)amount;
    weighing->whole += (double)amount;
}

static void add_amounts(struct page_data *data, const struct sonde_weight *weight, size_t index)
{
    struct weighing weighing = {.data = data, .table = data_table(data, "weight%zu", index)};
    TABLE_COLUMNS(weighing.table, EVENT_COLUMNS, "amount");
    data->events_passed = 0;
    sonde_weigh(data->profile, weight, add_amount, &weighing);

    double heat = index == SONDE_WEIGHT_SAMPLES ? SAMPLE_HEAT : 1;
    for (size_t stack = 0; stack < weighing.by_stack.count && weighing.whole > 0; stack++)
        *SONDE_AT(data->stack_heat, stack) +=
            heat * weighing.by_stack.items[stack] / weighing.whole;
    free(weighing.by_stack.items);
}

static void add_weight(struct page_data *data, const struct sonde_weight *weight, size_t index)
{
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_text_member(data, "name", weight->name);
    data_text_member(data, "title", weight->title);
    data_text_member(data, "unit", sonde_unit_name(weight->unit));
    data_flag_member(data, "isRecorded", sonde_has_weight(data->profile, weight));
    add_amounts(data, weight, index);

    data_trust_member(data, "trust", data->profile, weight);

    if (data->options->base)
        add_difference(data, weight, index);
    sonde_put_char(&data->json, '}');
}

static bool is_among(const struct sonde_weight *weight, const struct sonde_weight *weights,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (weights[i].measure == weight->measure && weights[i].types == weight->types)
            return true;
    }
    return false;
}

void add_weights(struct page_data *data)
{
    static const struct sonde_weight optional[] = {
        {"probe", "probed calls", SONDE_MEASURE_EVENTS, SONDE_UNIT_COUNT,
         SONDE_TYPE_BIT(SONDE_TYPE_PROBE)},
        {"provider", "provider events", SONDE_MEASURE_EVENTS, SONDE_UNIT_COUNT,
         SONDE_TYPE_BIT(SONDE_TYPE_PROVIDER)},
    };
    struct sonde_weight weights[SONDE_WEIGHT_COUNT + SONDE_COUNT(optional) + 1];
    size_t count = SONDE_WEIGHT_COUNT;
    memcpy(weights, sonde_weights, sizeof sonde_weights);
    for (size_t i = 0; i < SONDE_COUNT(optional); i++) {
        if (sonde_has_weight(data->profile, &optional[i]))
            weights[count++] = optional[i];
    }

    const struct sonde_weight *chosen = data->options->weight;
    if (chosen && !is_among(chosen, weights, count)) {
        /* --event made a weight of its own, whose name must not be a standard one's. */
        weights[count] = *chosen;
        weights[count].name = "chosen";
        chosen = &weights[count++];
    }
    data_text_member(data, "firstWeight", chosen ? chosen->name : NULL);

    data_member(data, "weights");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < count; i++)
        add_weight(data, &weights[i], i);
    sonde_put_char(&data->json, ']');
}
