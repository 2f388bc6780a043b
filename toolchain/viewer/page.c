/* Gathers the page's data, and sets it between the markup and the script. */
#include "viewer/data.h"

/* Generated from page/ by build.mk. */
extern const unsigned char page_markup[], page_script[];

static void add_warnings(struct page_data *data)
{
    data_member(data, "warnings");
    sonde_put_char(&data->json, '[');
    const char *warning;
    for (size_t i = 0; (warning = sonde_profile_warning(data->profile, i)); i++) {
        data_item(data);
        sonde_put_json(&data->json, warning);
    }
    sonde_put_char(&data->json, ']');
}

static void add_strings(struct page_data *data)
{
    data_member(data, "strings");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < data->strings.count; i++) {
        data_item(data);
        sonde_put_json(&data->json, data->strings.items[i].text);
    }
    sonde_put_char(&data->json, ']');
}

static void add_tables(struct page_data *data, struct column_store *store)
{
    data_member(data, "tables");
    sonde_put_char(&data->json, '{');
    for (size_t i = 0; i < data->tables.count; i++) {
        struct named_table *named = &data->tables.items[i];
        data_member(data, named->name);
        table_write(named->table, store, &data->json);
        free(named->table);
        free(named->name);
    }
    sonde_put_char(&data->json, '}');
}

static void gather(struct page_data *data, struct column_store *store)
{
    data_string(data, "");
    sonde_put_char(&data->json, '{');
    add_threads(data);
    add_weights(data);
    add_events(data);
    add_tracks(data);
    add_locks(data);
    add_crash(data);
    add_facts(data);
    add_code(data);
    uint32_t *stack_numbers = add_stacks(data);
    store->stack_numbers = stack_numbers;
    add_tables(data, store);
    free(stack_numbers);
    add_warnings(data);
    add_strings(data);
    sonde_put_char(&data->json, '}');
}

/* With no '<' left in it, no name can end the element or open a comment. */
static void put_json_in_html(struct sonde_output *output, const char *json)
{
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        sonde_put_bytes(output, json, (size_t)(bracket - json));
        sonde_put(output, "\\u003c");
    }
    sonde_put(output, json);
}

void write_page(struct sonde_profile *profile, const struct page_options *options,
                struct sonde_output *output)
{
    struct page_data data = {
        .profile = profile, .facts = sonde_profile_facts(profile), .options = options};
    const struct sonde_filter *filter = sonde_profile_filter(profile);
    data.from_ns = filter ? filter->from_ns : 0;
    data.until_ns = filter && filter->to_ns ? filter->to_ns : UINT64_MAX;
    struct column_store store = {0};
    sonde_output_to_memory(&data.json);
    gather(&data, &store);

    sonde_put(output, (const char *)page_markup);
    sonde_put(output, "<script type=\"application/json\" id=\"data\">\n");
    put_json_in_html(output, sonde_buffer_text(&data.json.buffer));
    sonde_put(output, "\n</script>\n<script type=\"text/plain\" id=\"columns\">");
    column_store_write(&store, output);
    sonde_put(output, "</script>\n<script>\n");
    sonde_put(output, (const char *)page_script);
    sonde_put(output, "</script>\n");

    sonde_interner_free(&store.texts);
    sonde_interner_free(&data.strings);
    sonde_output_discard(&data.json);
    sonde_map_free(&data.listings);
    free(data.tables.items);
    free(data.is_stack_used.items);
    free(data.stack_heat.items);
}
