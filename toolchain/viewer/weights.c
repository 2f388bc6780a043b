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
    bool has_counts; /* of samples, where the amount is something else */
};

static void add_amount(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct weighing *weighing = context;
    if (weighing->has_counts)
        TABLE_ROW(weighing->table, EVENT_VALUES(weighing->data, event), amount, event->count);
    else
        TABLE_ROW(weighing->table, EVENT_VALUES(weighing->data, event), amount);
    weighing->data->events_passed += event->count;
    *SONDE_AT(weighing->by_stack, event->stack) += (double)amount;
    weighing->whole += (double)amount;
}

static void add_amounts(struct page_data *data, const struct sonde_weight *weight, size_t index)
{
    struct weighing weighing = {.data = data, .table = data_table(data, "weight%zu", index)};
    weighing.has_counts = weight->is_sampled && weight->measure == SONDE_MEASURE_AMOUNT;
    if (weighing.has_counts)
        TABLE_COLUMNS(weighing.table, EVENT_COLUMNS, "amount", "count");
    else
        TABLE_COLUMNS(weighing.table, EVENT_COLUMNS, "amount");
    data->events_passed = 0;
    sonde_weigh(data->profile, weight, add_amount, &weighing);

    double heat = weight->types == sonde_profile_weight(data->profile, 0)->types ? SAMPLE_HEAT : 1;
    for (size_t stack = 0; stack < weighing.by_stack.count && weighing.whole > 0; stack++)
        *SONDE_AT(data->stack_heat, stack) +=
            heat * weighing.by_stack.items[stack] / weighing.whole;
    free(weighing.by_stack.items);
}

static void add_types(struct page_data *data, uint64_t types)
{
    data_member(data, "types");
    sonde_put_char(&data->json, '[');
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (!(types & SONDE_TYPE_BIT(type)))
            continue;
        data_item(data);
        sonde_put_json(&data->json, sonde_type_names[type]);
    }
    sonde_put_char(&data->json, ']');
}

static void add_weight(struct page_data *data, const struct sonde_weight *weight, size_t index)
{
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_text_member(data, "name", weight->name);
    data_text_member(data, "title", weight->title);
    data_text_member(data, "unit", sonde_unit_name(weight->unit));
    data_number_member(data, "decimals", weight->decimals);
    data_flag_member(data, "isSampled", weight->is_sampled);
    data_flag_member(data, "isRecorded", sonde_has_weight(data->profile, weight));
    add_types(data, weight->types);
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
        if (weights[i].measure == weight->measure && weights[i].types == weight->types &&
            weights[i].field == weight->field)
            return true;
    }
    return false;
}

void add_weights(struct page_data *data)
{
    static const struct sonde_weight optional[] = {
        {.name = "probe", .title = "probed calls", .types = SONDE_BIT_OF(PROBE)},
        {.name = "provider", .title = "provider events", .types = SONDE_BIT_OF(PROVIDER)},
    };
    /* Samples come first, since they feed the timeline. An own weight may take a standard name. */
    SONDE_ARRAY(struct sonde_weight) weights = {0};
    for (size_t i = 0; i < SONDE_WEIGHT_COUNT; i++)
        SONDE_APPEND(weights, *sonde_find_weight(data->profile, sonde_weights[i].name));
    const struct sonde_weight *own;
    for (size_t i = 0; (own = sonde_profile_weight(data->profile, i)); i++) {
        if (own->measure == SONDE_MEASURE_AMOUNT && !is_among(own, weights.items, weights.count))
            SONDE_APPEND(weights, *own);
    }
    for (size_t i = 0; i < SONDE_COUNT(optional); i++) {
        if (sonde_has_weight(data->profile, &optional[i]))
            SONDE_APPEND(weights, optional[i]);
    }

    const struct sonde_weight *chosen = data->options->weight;
    if (chosen && !is_among(chosen, weights.items, weights.count)) {
        /* --event made a weight of its own, whose name must not be a standard one's. */
        SONDE_APPEND(weights, *chosen);
        weights.items[weights.count - 1].name = "chosen";
        chosen = &weights.items[weights.count - 1];
    }
    data_text_member(data, "firstWeight", chosen ? chosen->name : NULL);

    data_member(data, "weights");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < weights.count; i++)
        add_weight(data, &weights.items[i], i);
    sonde_put_char(&data->json, ']');
    free(weights.items);
}
