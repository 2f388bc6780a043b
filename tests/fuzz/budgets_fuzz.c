/* Any bytes as a budgets file. One that is accepted must still be so after an update. */
#include "analysis/budgets.h"
#include "target.h"

static void check_update(struct sonde_budgets *budgets)
{
    for (size_t i = 0; i < budgets->count; i++)
        budgets->items[i].measured = budgets->items[i].limit / 2;
    struct sonde_output text;
    sonde_output_to_memory(&text);
    sonde_write_updated_budgets(budgets, &text);

    struct sonde_budgets updated;
    struct sonde_error error;
    if (sonde_parse_budgets(&updated, (const char *)text.buffer.items, text.buffer.count, &error)) {
        for (size_t i = 0; i < budgets->count; i++) {
            if (i >= updated.count ||
                updated.items[i].limit != sonde_updated_limit(&budgets->items[i]))
                abort();
        }
    } else if (!strstr(error.message, " bytes")) { /* but for growing past a limit on size */
        abort();
    }
    sonde_budgets_free(&updated);
    sonde_output_discard(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_budgets budgets;
    if (sonde_parse_budgets(&budgets, (const char *)bytes, size, NULL))
        check_update(&budgets);
    sonde_budgets_free(&budgets);
    return 0;
}
