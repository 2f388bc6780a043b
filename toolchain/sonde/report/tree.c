/* --tree and --callers. */
#include "sonde/report/report.h"

#include "sonde/report/function_names.h"

#include <inttypes.h>

enum {
    COLUMNS_BESIDE_GUIDES = 52, /* the numbers, and room for a name */
    FEWEST_GUIDES = 3
};

struct drawing {
    const struct report *report;
    bool is_inverted;
    const struct sonde_totals *whole;
    size_t nodes;
    SONDE_ARRAY(bool) has_more_siblings; /* for each ancestor of the node, by depth */
};

/* Where a tree is deeper than the terminal is wide, a number stands for the outer guides. */
static void put_guides(struct drawing *drawing, const struct sonde_tree_node *node,
                       struct sonde_output *label)
{
    const struct terminal *terminal = &drawing->report->sheet->terminal;
    int room = (terminal->width - (terminal->has_edge ? COLUMNS_BESIDE_GUIDES : 0)) / 2;
    uint32_t most_guides = (uint32_t)SONDE_MAX(room, FEWEST_GUIDES);
    uint32_t hidden = node->depth ? (node->depth - 1) / most_guides * most_guides : 0;
    if (hidden)
        sonde_put_format(label, "[+%" PRIu32 "] ", hidden);

    *SONDE_AT(drawing->has_more_siblings, node->depth) = !node->is_last;
    for (uint32_t depth = hidden + 1; depth < node->depth; depth++)
        sonde_put(label, drawing->has_more_siblings.items[depth] ? terminal->glyphs->trunk : "  ");
    if (node->depth > 0)
        sonde_put(label, node->is_last ? terminal->glyphs->last_branch : terminal->glyphs->branch);
}

static void add_label(struct drawing *drawing, const struct sonde_tree_node *node)
{
    struct sheet *sheet = drawing->report->sheet;
    struct sonde_output label;
    sonde_output_to_memory(&label);
    put_guides(drawing, node, &label);
    sonde_put(&label, node->function->label);
    sonde_put(&label, node->function->is_kernel ? " [k]" : "");
    cell_text(sheet, NULL, drawing->is_inverted ? "Function, and its callers" : "Function",
              sonde_buffer_text(&label.buffer));
    cell_style(sheet, node->function->is_kernel ? STYLE_KERNEL : STYLE_PLAIN);
    sonde_output_discard(&label);
}

static bool add_node(void *context, const struct sonde_tree_node *node)
{
    struct drawing *drawing = context;
    const struct report *report = drawing->report;
    struct sheet *sheet = report->sheet;
    drawing->nodes++;
    if (!table_row(sheet))
        return !sheet->output.failure;
    cell_count(sheet, "depth", NULL, node->depth);
    cell_function_names(sheet, node->function);
    cell_text(sheet, "object", NULL, node->function->object);
    cell_flag(sheet, "kernel", node->function->is_kernel);
    cell_weight_share(report, "total_share", "total_error", "Total", node->total, drawing->whole);
    if (!drawing->is_inverted) {
        cell_share(sheet, "self_share", "Self", sonde_share(node->self, drawing->whole->amount));
        cell_weight(sheet, "self", NULL, &report->weight, node->self);
    }
    cell_report_weight(report, "total", node->total);
    if (sheet->format != SHEET_JSON)
        add_label(drawing, node);
    return true;
}

/* The least amount that is at least this share of the whole. */
static uint64_t least_with_share(double share, uint64_t whole)
{
    /* Not ceil(), since 0.07 * 100 is a little more than 7. */
    uint64_t amount = sonde_round(share * (double)whole);
    return amount + (amount < whole && sonde_share(amount, whole) < share);
}

static void say_what_is_left_out(const struct drawing *drawing, const struct sonde_totals *totals,
                                 uint64_t smallest)
{
    const struct report *report = drawing->report;
    if (report->function && drawing->nodes == 0)
        sheet_sentence(report->sheet, STYLE_PLAIN, "No function here matches '%s'%s.",
                       report->function, smallest > 1 ? " with so large a share" : "");
    for (size_t i = 0; i < totals->count && !report->function; i++) {
        if (totals->items[i].stack == 0)
            sheet_sentence(
                report->sheet, STYLE_PLAIN, "%s has no stack, and so is in no branch.",
                sonde_share_figure(sonde_share(totals->items[i].amount, totals->amount)).text);
    }
    if (smallest > 1)
        sheet_sentence(report->sheet, STYLE_QUIET,
                       "Branches under %g%% are left out; --min-share 0 shows all.",
                       100 * report->smallest_share);
}

static void show(const struct report *report, bool is_inverted)
{
    struct sheet *sheet = report->sheet;
    struct sonde_totals totals = total_report(report);
    struct drawing drawing = {.report = report, .is_inverted = is_inverted, .whole = &totals};
    struct sonde_tree_walk walk = {
        .is_inverted = is_inverted,
        .root = report->function,
        .smallest = least_with_share(report->smallest_share, totals.amount),
        .visit = add_node,
        .context = &drawing,
    };

    open_weighted_report(report, totals.amount);
    table_begin(sheet, is_inverted ? "callers" : "tree");
    sonde_walk_tree(report->profile, &totals, &walk);
    table_end(sheet);
    say_what_is_left_out(&drawing, &totals, walk.smallest);
    free(drawing.has_more_siblings.items);
    free(totals.items);
}

void show_tree(const struct report *report)
{
    show(report, false);
}

void show_callers(const struct report *report)
{
    show(report, true);
}
