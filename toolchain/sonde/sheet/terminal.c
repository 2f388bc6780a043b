/* Asks the terminal and the environment how to draw. */
#define _DARWIN_C_SOURCE /* for TIOCGWINSZ */

#include "sonde/sheet/terminal.h"

#include "base/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 40,
    MOST_WIDTH = 1000
};

static const struct glyphs unicode = {
    "±", "…", "←", "├ ", "└ ", "│ ", {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
};
static const struct glyphs ascii = {
    "+-", "...", "<", "+ ", "` ", "| ", {"", "", "", "", "#", "#", "#", "#", "#"},
};

/* NULL if it is empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool speaks_unicode(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < SONDE_COUNT(names); i++) {
        const char *locale = variable(names[i]);
        if (locale)
            return strstr(locale, "UTF") || strstr(locale, "utf");
    }
    return false;
}

/* $COLUMNS, or else the window's. 0 if nothing says. */
static uint64_t stated_width(const struct winsize *window)
{
    uint64_t columns;
    if (variable("COLUMNS") && sonde_parse_number(variable("COLUMNS"), &columns) && columns > 0)
        return columns;
    return window->ws_col;
}

struct terminal inspect_terminal(void)
{
    bool is_interactive = isatty(STDOUT_FILENO);
    bool is_dumb = variable("TERM") && strcmp(variable("TERM"), "dumb") == 0;
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
        window = (struct winsize){0};
    uint64_t width = stated_width(&window);
    return (struct terminal){
        .is_interactive = is_interactive,
        .has_colour = is_interactive && !is_dumb && !variable("NO_COLOR"),
        .has_edge = is_interactive || width > 0,
        .width = width ? (int)SONDE_MIN(SONDE_MAX(width, LEAST_WIDTH), MOST_WIDTH) : USUAL_WIDTH,
        .height = window.ws_row,
        .glyphs = speaks_unicode() ? &unicode : &ascii,
    };
}

void begin_style(struct sonde_output *output, const struct terminal *terminal, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "",          [STYLE_QUIET] = "\033[2m",    [STYLE_STRONG] = "\033[1m",
        [STYLE_KERNEL] = "\033[36m", [STYLE_WARNING] = "\033[33m", [STYLE_WORSE] = "\033[31m",
        [STYLE_BETTER] = "\033[34m",
    };
    if (terminal->has_colour)
        sonde_put(output, sequences[style]);
}

void end_style(struct sonde_output *output, const struct terminal *terminal, enum style style)
{
    if (terminal->has_colour && style != STYLE_PLAIN)
        sonde_put(output, "\033[0m");
}

static int character_width(uint32_t character)
{
    static const struct {
        uint32_t first, last;
        int width;
    } ranges[] = {
        {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},   {0xff00, 0xff60, 2},
        {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3ffff, 2},
    };
    for (size_t i = 0; i < SONDE_COUNT(ranges) && character >= ranges[i].first; i++) {
        if (character <= ranges[i].last)
            return ranges[i].width;
    }
    return 1;
}

/* Steps over one character, and returns its width. */
static int step(const char *text, size_t size, size_t *at)
{
    uint32_t character = 0;
    size_t length = sonde_utf8_decode(text + *at, size - *at, &character);
    *at += length ? length : 1;
    return character_width(character);
}

int text_width(const char *text, size_t size)
{
    int width = 0;
    for (size_t at = 0; at < size;)
        width += step(text, size, &at);
    return width;
}

size_t fitting_size(const char *text, size_t size, int width)
{
    size_t fitting = 0;
    for (size_t at = 0; at < size && (width -= step(text, size, &at)) >= 0;)
        fitting = at;
    return fitting;
}
