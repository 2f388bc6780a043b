/* Tells what each line of `perf script` text is, from its form and from what came before it. */
#include "import/perf_samples.h"

#include "import/importers.h"

enum {
    CHAIN_ADDRESS_END = 1 + 16 /* a tab, and the address's column */
};

enum line_kind {
    BLANK,
    COMMENT,
    HEADING,
    FRAME,
    SOURCE,
    APPENDIX,
    OTHER
};

struct line {
    enum line_kind kind;
    struct sonde_perf_heading heading;
    struct sonde_named_frame frame;
};

/* Where in a sample a line stands. */
struct place {
    enum sonde_perf_layout layout;
    bool takes_frames, has_frames, follows_blank, has_tabs;
};

static struct sonde_text text_of(const struct sonde_lines *lines)
{
    return (struct sonde_text){lines->line, lines->size};
}

static bool is_complete(const struct sonde_perf_heading *heading)
{
    return heading->has_time && heading->tid >= 0 && heading->event.size;
}

static bool precedes_frame(struct sonde_lines lines)
{
    struct sonde_named_frame frame;
    return sonde_next_line(&lines) && lines.size && lines.line[0] == '\t' &&
           sonde_parse_perf_frame(sonde_text_trimmed(text_of(&lines)), &frame);
}

/* Text that has lost its tabs still shows a frame by its indentation, or by its object. */
static bool is_untabbed_frame(const struct sonde_lines *lines, struct line *line)
{
    struct sonde_text text = sonde_text_trimmed(text_of(lines));
    char last = text.start[text.size - 1];
    return (last == ')' || (lines->line[0] == ' ' && last != ':')) &&
           sonde_parse_perf_frame(text, &line->frame);
}

static enum line_kind kind_of_tabbed(struct sonde_text text, struct line *line)
{
    /* -F +brstackinsn lists instructions, with their addresses, under labels. */
    if (sonde_is_perf_appendix(text) || sonde_text_contains(text, "\tinsn: "))
        return APPENDIX;
    if (sonde_parse_perf_frame(text, &line->frame))
        return FRAME;
    return text.start[text.size - 1] == ':' && !sonde_text_contains(text, " ") ? APPENDIX : OTHER;
}

static enum line_kind kind_of(const struct sonde_lines *lines, struct place place,
                              struct line *line)
{
    struct sonde_text text = sonde_text_trimmed(text_of(lines));
    const struct sonde_perf_heading *heading = &line->heading;
    if (text.size == 0)
        return BLANK;
    if (sonde_text_drop_prefix(&text, "# "))
        return COMMENT;
    enum line_kind kind = lines->line[0] == '\t' ? kind_of_tabbed(text, line) : OTHER;
    if (kind != OTHER || lines->line[0] == '|')
        return kind != OTHER ? kind : APPENDIX;
    line->heading = sonde_parse_perf_heading(text_of(lines));
    /* A command may begin with #, as a comment does, so such a line must show more. */
    if (text.start[0] == '#')
        return is_complete(heading) ? HEADING : COMMENT;
    if (heading->has_time)
        return HEADING;

    bool is_indented = lines->line[0] == ' ',
         follows_chain = place.has_frames && !place.follows_blank;
    uint64_t number;
    if (follows_chain && is_indented &&
        (sonde_is_perf_appendix(text) || (place.has_tabs && sonde_text_number(text, 16, &number))))
        return APPENDIX;
    bool has_own_frame = heading->event.size && heading->frame.size && heading->tid >= 0;
    if (place.takes_frames && !place.has_tabs && place.layout == SONDE_PERF_MARKED &&
        !has_own_frame && is_untabbed_frame(lines, line))
        return FRAME;
    if (heading->event.size &&
        (heading->tid >= 0 || heading->has_period || heading->frame.size || precedes_frame(*lines)))
        return HEADING;
    if (place.layout == SONDE_PERF_LINES && heading->frame.size)
        return HEADING;
    if (is_indented && !place.follows_blank && sonde_parse_perf_source(text, &line->frame))
        return SOURCE;
    return place.layout == SONDE_PERF_CHAINS && precedes_frame(*lines) ? HEADING : OTHER;
}

/* A count in a wide column is no address, so the frame must have more than digits. */
static bool ends_in_frame(const struct sonde_perf_heading *heading)
{
    uint64_t number;
    return heading->frame.size && !sonde_text_number(heading->frame, 10, &number);
}

enum sonde_perf_layout sonde_find_perf_layout(const char *text, size_t size)
{
    struct sonde_lines lines = {.rest = text, .rest_size = size};
    struct place place = {.layout = SONDE_PERF_MARKED};
    unsigned seen = 0, chained = 0, single = 0;
    while (seen < SONDE_LINES_TO_RECOGNIZE && sonde_next_line(&lines)) {
        struct line line = {0};
        line.kind = kind_of(&lines, place, &line);
        if (line.kind == BLANK || line.kind == COMMENT)
            continue;
        if ((line.kind == FRAME && place.takes_frames) ||
            (line.kind == HEADING && (is_complete(&line.heading) || ends_in_frame(&line.heading))))
            return SONDE_PERF_MARKED;
        seen += line.kind != SOURCE;
        place.takes_frames = line.kind == HEADING;
        single += line.kind == OTHER && ends_in_frame(&line.heading);
        chained += line.kind == FRAME && lines.size >= CHAIN_ADDRESS_END &&
                   lines.line[CHAIN_ADDRESS_END - 1] != ' ' &&
                   (lines.size == CHAIN_ADDRESS_END || lines.line[CHAIN_ADDRESS_END] == ' ');
    }
    return chained * 4 > seen  ? SONDE_PERF_CHAINS
           : single * 2 > seen ? SONDE_PERF_LINES
                               : SONDE_NOT_PERF;
}

static void begin_sample(struct sonde_perf_samples *samples, struct sonde_perf_heading heading)
{
    samples->heading = heading;
    samples->line_number = samples->lines.number;
}

static void skip_line(struct sonde_perf_samples *samples)
{
    if (samples->counts_skipped_lines)
        sonde_skip_line(samples->profile, samples->lines.number,
                        "it is neither an event nor a frame");
}

/* perf also finds no mapping for a kernel that hides its addresses. Such an address is believed
 * unless it would be the caller of user code. */
static void add_frame(struct sonde_perf_samples *samples, struct sonde_named_frame frame)
{
    size_t count = samples->frames.count;
    if (frame.is_unresolved && count > 0 && !samples->frames.items[count - 1].is_kernel)
        frame.is_kernel = false;
    frame.is_unresolved &= !frame.is_kernel;
    SONDE_APPEND(samples->frames, frame);
}

/* Without call chains, the one frame is on the heading. */
static bool end_sample(struct sonde_perf_samples *samples, struct sonde_named_frame source)
{
    struct sonde_named_frame frame;
    if (samples->frames.count == 0 && sonde_parse_perf_frame(samples->heading.frame, &frame)) {
        frame.file = source.file;
        frame.line = source.line;
        SONDE_APPEND(samples->frames, frame);
    }
    return true;
}

bool sonde_next_perf_sample(struct sonde_perf_samples *samples)
{
    struct place place = {.layout = samples->layout, .follows_blank = true};
    struct sonde_named_frame source = {0};
    bool is_begun = false;
    samples->frames.count = 0;
    for (struct sonde_lines before = samples->lines;
         sonde_next_imported_line(samples->profile, &samples->lines); before = samples->lines) {
        struct line line = {0};
        place.has_frames = samples->frames.count > 0;
        place.has_tabs = samples->has_tabs;
        line.kind = kind_of(&samples->lines, place, &line);
        /* With no field before the frames, a heading is an empty line. */
        bool lacks_heading = line.kind == FRAME && place.layout == SONDE_PERF_CHAINS &&
                             (!is_begun || (place.has_frames && place.follows_blank));
        /* A line that stands where a heading would ends the sample: no frame below it is a caller.
         */
        bool is_garbled = line.kind == OTHER && place.follows_blank;
        if (is_begun && (line.kind == HEADING || lacks_heading || is_garbled)) {
            samples->lines = before;
            return end_sample(samples, source);
        }
        if (line.kind == HEADING || lacks_heading) {
            begin_sample(samples, lacks_heading ? sonde_parse_perf_heading(sonde_text_of(""))
                                                : line.heading);
            is_begun = true;
            place.takes_frames = !samples->heading.frame.size;
        }
        if (line.kind == FRAME && is_begun) {
            samples->has_tabs |= samples->lines.line[0] == '\t';
            add_frame(samples, line.frame);
            if (samples->frames.count > SONDE_DEEPEST_STACK)
                sonde_profile_fail(samples->profile,
                                   "a stack is deeper than the limit of %d frames",
                                   SONDE_DEEPEST_STACK);
        } else if (line.kind == SOURCE && is_begun) {
            struct sonde_named_frame *frame =
                place.has_frames ? &samples->frames.items[samples->frames.count - 1] : &source;
            frame->file = line.frame.file;
            frame->line = line.frame.line;
        } else if (line.kind == OTHER || line.kind == FRAME || line.kind == SOURCE) {
            skip_line(samples);
        }
        place.follows_blank = line.kind == BLANK;
    }
    /* Where a compressed stream broke off, the last stack may lack its outer frames. */
    return is_begun &&
           (place.follows_blank || !sonde_import_facts(samples->profile)->is_cut_short) &&
           end_sample(samples, source);
}
