/* What standard output can show: its width, colours and characters. */
#ifndef SONDE_SHEET_TERMINAL_H
#define SONDE_SHEET_TERMINAL_H

#include "base/output.h"

enum style {
    STYLE_PLAIN,
    STYLE_QUIET,
    STYLE_STRONG,
    STYLE_KERNEL,
    STYLE_WARNING,
    STYLE_WORSE,
    STYLE_BETTER,
};

struct glyphs {
    const char *plus_minus, *ellipsis, *called_by;
    const char *branch, *last_branch, *trunk; /* of a tree; each two columns wide */
    const char *bar[9];                       /* by eighths */
};

struct terminal {
    bool is_interactive;
    bool has_colour;
    bool has_edge; /* a terminal, or $COLUMNS is set. Without one, no name is ever cut */
    int width;
    int height; /* 0 if unknown */
    const struct glyphs *glyphs;
};

struct terminal inspect_terminal(void);

void begin_style(struct sonde_output *output, const struct terminal *terminal, enum style style);
void end_style(struct sonde_output *output, const struct terminal *terminal, enum style style);

/* In columns. The text must be printable UTF-8. */
int text_width(const char *text, size_t size);
/* The size of the longest start of the text that fits. */
size_t fitting_size(const char *text, size_t size, int width);

#endif
