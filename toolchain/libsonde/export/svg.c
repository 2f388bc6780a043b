/* Merges stacks by function, and draws them as a flame graph in SVG. */
#include "export/svg.h"

#include "analysis/totals.h"
#include "analysis/trust.h"
#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>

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

/* Box 0 is the root, and a box's parent has a smaller index. */
struct box {
    const char *name, *color;
    uint32_t parent, depth;
    uint64_t amount;
    uint64_t offset, filled; /* the amount left of it, and that of the children placed so far */
};

struct graph {
    SONDE_ARRAY(struct box) boxes;
    struct sonde_map children;      /* parent and label -> box */
    struct sonde_interner commands; /* labels count down from the top, functions' up from 0 */
};

static const char *color_of(const struct sonde_function *function)
{
    size_t shade = sonde_hash_bytes(function->name, strlen(function->name)) % SHADES;
    if (function->is_kernel)
        return KERNEL_COLORS[shade];
    return function->is_resolved ? USER_COLORS[shade] : PLAIN_COLOR;
}

static struct box *child_box(struct graph *graph, const struct box *parent, uint32_t label)
{
    struct box child = {.parent = (uint32_t)(parent - graph->boxes.items),
                        .depth = parent->depth + 1};
    uint64_t *index = sonde_map_at(&graph->children, sonde_key_pair(child.parent, label));
    if (*index == 0) {
        *index = graph->boxes.count;
        SONDE_APPEND(graph->boxes, child);
    }
    return &graph->boxes.items[*index];
}

static void add_stack(struct graph *graph, struct sonde_profile *profile,
                      const struct sonde_stack_total *total)
{
    struct box *box = graph->boxes.items;
    box->amount += total->amount;
    if (*total->command) {
        uint32_t command = sonde_intern(&graph->commands, total->command, strlen(total->command));
        box = child_box(graph, box, ~command);
        box->name = total->command;
        box->color = PLAIN_COLOR;
        box->amount += total->amount;
    }
    const struct sonde_frame *const *frames;
    for (size_t i = sonde_profile_frames(profile, total->stack, &frames); i-- > 0;) {
        box = child_box(graph, box, frames[i]->function->index);
        if (!box->name) {
            box->name = frames[i]->function->name;
            box->color = color_of(frames[i]->function);
        }
        box->amount += total->amount;
    }
}

static double width_of(const struct graph *graph, uint64_t amount)
{
    uint64_t whole = graph->boxes.items[0].amount;
    return whole ? (double)amount / (double)whole * GRAPH_WIDTH : 0;
}

/* Parents come before their children, and of siblings the heaviest first. */
static int compare_boxes(const void *first, const void *second)
{
    const struct box *a = *(struct box *const *)first, *b = *(struct box *const *)second;
    if (a->depth != b->depth)
        return SONDE_COMPARE(a->depth, b->depth);
    return a->amount != b->amount ? SONDE_COMPARE(b->amount, a->amount) : SONDE_COMPARE(a, b);
}

struct box_list {
    struct box **items;
    size_t count, capacity;
};

/* Gives each box that is wide enough to see its place, and lists them, the deepest last. */
static struct box_list lay_out(struct graph *graph)
{
    struct box_list visible = {0};
    for (size_t i = 0; i < graph->boxes.count; i++) {
        if (width_of(graph, graph->boxes.items[i].amount) >= NARROWEST_BOX)
            SONDE_APPEND(visible, &graph->boxes.items[i]);
    }
    SONDE_SORT(visible, compare_boxes);
    for (size_t i = 1; i < visible.count; i++) {
        struct box *box = visible.items[i], *parent = &graph->boxes.items[box->parent];
        box->offset = parent->offset + parent->filled;
        parent->filled += box->amount;
    }
    return visible;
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
    const char *unit = weight->unit == SONDE_UNIT_TIME ? "ns of " : "";
    sonde_put_format(output, "%" PRIu64 " %s%s", amount, unit, weight->title);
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

void sonde_write_flame_graph(struct sonde_profile *profile, const struct sonde_weight *weight,
                             const char *title, struct sonde_output *output)
{
    struct sonde_totals totals = sonde_total_by_stack(profile, weight, SONDE_BY_COMMAND_AND_STACK);
    struct sonde_trust trust = sonde_assess_trust(profile, weight->types);
    struct graph graph = {0};
    SONDE_APPEND(graph.boxes, (struct box){.name = "all", .color = PLAIN_COLOR});
    for (size_t i = 0; i < totals.count; i++)
        add_stack(&graph, profile, &totals.items[i]);

    struct box_list visible = lay_out(&graph);
    size_t rows = visible.count ? visible.items[visible.count - 1]->depth + 1 : 0;
    size_t bottom = HEADING_HEIGHT + rows * ROW_HEIGHT;
    put_heading(output, title, weight, totals.amount,
                bottom + trust.doubts.count * NOTE_HEIGHT + MARGIN);
    for (size_t i = 0; i < visible.count; i++) {
        const struct box *box = visible.items[i];
        put_box(output, &graph, box, weight, bottom - (size_t)(box->depth + 1) * ROW_HEIGHT);
    }
    put_doubts(output, &trust, bottom);
    sonde_put(output, "</svg>\n");

    free(visible.items);
    free(graph.boxes.items);
    sonde_map_free(&graph.children);
    sonde_interner_free(&graph.commands);
    sonde_trust_free(&trust);
    free(totals.items);
}
