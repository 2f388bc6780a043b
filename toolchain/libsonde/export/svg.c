/* Lays out the call tree of each program, and draws it as a flame graph: an SVG file with tooltips
 * and no script, fit for a README. */
#include "export/export.h"

#include "analysis/figures.h"
#include "analysis/trust.h"
#include "base/map.h"
#include "base/text.h"

#include <math.h>

enum {
    PICTURE_WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = PICTURE_WIDTH - 2 * MARGIN,
    HEADING_HEIGHT = 58,
    ROW_HEIGHT = 18,
    NOTE_HEIGHT = 16,
    LABEL_INSET = 4,
    SHORTEST_LABEL = 3,
    LONGEST_HEADING = 110,
    LONGEST_NOTE = 170,
    FIRST_WIDE_CHARACTER = 0x1100,
    SHADES = 4
};
static const double CHARACTER_WIDTH = 6.7;
static const double NARROWEST_BOX = 0.2;

static const char *const USER_COLORS[SHADES] = {"#8fc1f2", "#a3cdf5", "#7fb8ec", "#b3d4f7"};
static const char *const KERNEL_COLORS[SHADES] = {"#f7b267", "#f9c284", "#f4a552", "#fbcd9a"};
static const char PLAIN_COLOR[] = "#d5d9e0";

struct box {
    const char *name, *color;
    size_t depth;
    uint64_t offset, amount;
};

struct graph {
    SONDE_ARRAY(struct box) boxes;
    SONDE_ARRAY(uint64_t) next_offsets; /* by depth: where the next box goes */
    size_t depth_of_roots;              /* of the tree that is being added */
    uint64_t whole;
};

static const char *color_of(const struct sonde_function *function)
{
    size_t shade = sonde_hash_bytes(function->label, strlen(function->label)) % SHADES;
    if (function->is_kernel)
        return KERNEL_COLORS[shade];
    return function->is_resolved ? USER_COLORS[shade] : PLAIN_COLOR;
}

/* Boxes come depth first. */
static void add_box(struct graph *graph, const char *name, const char *color, size_t depth,
                    uint64_t amount)
{
    uint64_t offset = *SONDE_AT(graph->next_offsets, depth);
    graph->next_offsets.items[depth] += amount;
    *SONDE_AT(graph->next_offsets, depth + 1) = offset;
    SONDE_APPEND(graph->boxes, (struct box){name, color, depth, offset, amount});
}

static bool add_call(void *context, const struct sonde_tree_node *node)
{
    struct graph *graph = context;
    add_box(graph, node->function->label, color_of(node->function),
            graph->depth_of_roots + node->depth, node->total);
    return true;
}

static void add_program(struct graph *graph, struct sonde_profile *profile,
                        const struct sonde_totals *totals)
{
    const char *command = totals->items[0].command;
    double smallest = ceil((double)graph->whole * NARROWEST_BOX / GRAPH_WIDTH);
    struct sonde_tree_walk walk = {
        .smallest = sonde_round(smallest), .visit = add_call, .context = graph};
    if (totals->amount < walk.smallest)
        return;
    if (*command)
        add_box(graph, command, PLAIN_COLOR, 1, totals->amount);
    graph->depth_of_roots = *command ? 2 : 1;
    sonde_walk_tree(profile, totals, &walk);
}

static int compare_commands(const void *first, const void *second)
{
    const struct sonde_stack_total *a = first, *b = second;
    return strcmp(a->command, b->command);
}

static struct graph lay_out(struct sonde_profile *profile, struct sonde_totals *totals)
{
    struct graph graph = {.whole = totals->amount};
    if (graph.whole == 0)
        return graph;
    add_box(&graph, "all", PLAIN_COLOR, 0, graph.whole);
    SONDE_SORT(*totals, compare_commands);
    for (size_t i = 0; i < totals->count;) {
        struct sonde_totals program = {.items = &totals->items[i]};
        for (; i < totals->count && compare_commands(program.items, &totals->items[i]) == 0; i++) {
            program.amount += totals->items[i].amount;
            program.count++;
        }
        add_program(&graph, profile, &program);
    }
    return graph;
}

static double width_of(const struct graph *graph, uint64_t amount)
{
    return sonde_share(amount, graph->whole) * GRAPH_WIDTH;
}

/* Writes any bytes as XML text, cut to about `columns` characters. */
static void put_text(struct sonde_output *output, const char *raw, size_t columns)
{
    struct sonde_output printable;
    sonde_output_to_memory(&printable);
    sonde_put_printable(&printable, raw);
    const char *text = sonde_buffer_text(&printable.buffer);
    for (size_t left = printable.buffer.count, length; left > 0; text += length, left -= length) {
        uint32_t character;
        length = sonde_utf8_decode(text, left, &character);
        size_t width = character < FIRST_WIDE_CHARACTER ? 1 : 2;
        if (columns <= width && length < left) {
            sonde_put(output, "&#x2026;");
            break;
        }
        columns -= width;
        if (character == 0xfffe || character == 0xffff) /* XML has no way to write these */
            sonde_put(output, "&#xfffd;");
        else if (length == 1 && strchr("<>&\"'", *text))
            sonde_put_format(output, "&#%d;", *text);
        else
            sonde_put_bytes(output, text, length);
    }
    sonde_output_discard(&printable);
}

static void put_amount(struct sonde_output *output, const struct sonde_weight *weight,
                       uint64_t amount)
{
    bool is_time = weight->unit == SONDE_UNIT_TIME;
    sonde_put_format(output, "%s %s", sonde_weight_figure(weight, amount).text,
                     is_time ? "of " : "");
    put_text(output, weight->title, SIZE_MAX);
}

static void put_box(struct sonde_output *output, const struct graph *graph, const struct box *box,
                    const struct sonde_weight *weight, size_t y)
{
    double x = MARGIN + width_of(graph, box->offset), width = width_of(graph, box->amount);
    sonde_put(output, "<g><title>");
    put_text(output, box->name, SIZE_MAX);
    sonde_put(output, " (");
    put_amount(output, weight, box->amount);
    sonde_put_format(output, ", %.2f%%)</title>", 100 * width / GRAPH_WIDTH);
    sonde_put_format(
        output, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>", x,
        y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1, box->color);
    double columns = (width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
    if (columns >= SHORTEST_LABEL) {
        sonde_put_format(output, "<text x=\"%.2f\" y=\"%zu\">", x + LABEL_INSET,
                         y + ROW_HEIGHT - 6);
        put_text(output, box->name, (size_t)columns);
        sonde_put(output, "</text>");
    }
    sonde_put(output, "</g>\n");
}

static void put_key(struct sonde_output *output, int x, const char *color, const char *meaning)
{
    sonde_put_format(output,
                     "<rect x=\"%d\" y=\"16\" width=\"11\" height=\"11\" rx=\"2\" fill=\"%s\"/>"
                     "<text x=\"%d\" y=\"26\" class=\"note\">%s</text>\n",
                     x, color, x + 16, meaning);
}

static void put_heading(struct sonde_output *output, const char *title,
                        const struct sonde_weight *weight, uint64_t amount, size_t height)
{
    sonde_put_format(
        output,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
        "viewBox=\"0 0 %d %zu\" role=\"img\">\n"
        "<style>text{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#1b2330}"
        ".title{font:600 15px system-ui,sans-serif}.note{font:12px system-ui,sans-serif;"
        "fill:#5a6475}</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"26\" class=\"title\">",
        PICTURE_WIDTH, height, PICTURE_WIDTH, height, MARGIN);
    put_text(output, title ? title : "Flame graph", LONGEST_HEADING);
    sonde_put_format(output, "</text>\n<text x=\"%d\" y=\"44\" class=\"note\">", MARGIN);
    put_amount(output, weight, amount);
    sonde_put(output, ". A box is as wide as its share, and stands on its caller.</text>\n");
    put_key(output, PICTURE_WIDTH - 135, USER_COLORS[0], "user");
    put_key(output, PICTURE_WIDTH - 72, KERNEL_COLORS[0], "kernel");
}

static void put_doubts(struct sonde_output *output, const struct sonde_trust *trust, size_t top)
{
    for (size_t i = 0; i < trust->doubts.count; i++) {
        sonde_put_format(output, "<text x=\"%d\" y=\"%zu\" class=\"note\">", MARGIN,
                         top + (i + 1) * NOTE_HEIGHT);
        put_text(output, trust->doubts.items[i], LONGEST_NOTE);
        sonde_put(output, "</text>\n");
    }
}

bool sonde_export_svg(const struct sonde_export *export, struct sonde_output *output,
                      struct sonde_error *error)
{
    (void)error;
    struct sonde_profile *profile = export->profile;
    const struct sonde_weight *weight = &export->weight;
    struct sonde_totals totals = sonde_total_by_stack(profile, weight, SONDE_BY_COMMAND_AND_STACK);
    struct sonde_trust trust = sonde_assess_trust(profile, weight->types);
    struct graph graph = lay_out(profile, &totals);
    size_t rows = graph.next_offsets.count ? graph.next_offsets.count - 1 : 0;
    size_t bottom = HEADING_HEIGHT + rows * ROW_HEIGHT;
    put_heading(output, export->title, weight, totals.amount,
                bottom + trust.doubts.count * NOTE_HEIGHT + MARGIN);
    for (size_t i = 0; i < graph.boxes.count; i++) {
        const struct box *box = &graph.boxes.items[i];
        put_box(output, &graph, box, weight, bottom - (box->depth + 1) * ROW_HEIGHT);
    }
    put_doubts(output, &trust, bottom);
    sonde_put(output, "</svg>\n");

    free(graph.boxes.items);
    free(graph.next_offsets.items);
    sonde_trust_free(&trust);
    free(totals.items);
    return true;
}
