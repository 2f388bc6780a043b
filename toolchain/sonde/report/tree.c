/* --tree and --callers. */
#include "sonde/report/report.h"

#include "analysis/tree.h"

#include <inttypes.h>
#include <math.h>

enum {
    COLUMNS_BESIDE_GUIDES = 52, /* the numbers, and room for a name */
    FEWEST_GUIDES = 3
};

struct drawing {
    const struct report *report;
    bool is_inverted;
    uint64_t total;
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
    sonde_put(&label, node->function->name);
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
    cell_text(sheet, "name", NULL, node->function->name);
    cell_text(sheet, "object", NULL, node->function->object);
    cell_flag(sheet, "kernel", node->function->is_kernel);
    cell_weight_share(report, "total_share", "total_error", "Total", node->total, drawing->total);
    if (!drawing->is_inverted) {
        cell_share(sheet, "self_share", "Self", sonde_share(node->self, drawing->total));
        cell_count(sheet, "self", NULL, node->self);
    }
    cell_amount(sheet, "total", weight_heading(report), report->weight.unit, node->total);
    if (sheet->format != SHEET_JSON)
        add_label(drawing, node);
    return true;
}

static void show(const struct report *report, bool is_inverted)
{
    struct sheet *sheet = report->sheet;
    struct sonde_totals totals = total_report(report);
    struct drawing drawing = {.report = report, .is_inverted = is_inverted, .total = totals.amount};
    struct sonde_tree_walk walk = {
        .is_inverted = is_inverted,
        .root = report->function,
        .smallest = sonde_round(ceil(report->smallest_share * (double)totals.amount)),
        .visit = add_node,
        .context = &drawing,
    };

    open_weighted_report(report, totals.amount);
    table_begin(sheet, is_inverted ? "callers" : "tree");
    sonde_walk_tree(report->profile, &totals, &walk);
    table_end(sheet);
    if (report->function && drawing.nodes == 0)
        sheet_sentence(sheet, STYLE_PLAIN, "No function here matches '%s'.", report->function);
    if (walk.smallest > 1)
        sheet_sentence(sheet, STYLE_QUIET,
                       "Branches under %g%% are left out; --min-share 0 shows all.",
                       100 * report->smallest_share);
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
