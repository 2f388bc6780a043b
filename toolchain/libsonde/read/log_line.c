/* Reads a log's line. Its checksum tells its own text from other output that came between. */
#include "read/log_line.h"

#include "base/text.h"
#include "format/encode.h"

enum {
    DIGITS = 8,
    ID_AT = sizeof SONDE_LOG_PREFIX - 1,
    OFFSET_AT = ID_AT + DIGITS + 1,
    BYTES_AT = OFFSET_AT + DIGITS + 1,
    TAIL_SIZE = 1 + DIGITS + 1,
    SHORTEST = BYTES_AT + 4 + TAIL_SIZE,
    LONGEST = BYTES_AT + SONDE_LOG_LINE_BYTES / 3 * 4 + TAIL_SIZE,

    /* How far the search goes. */
    WINDOW_SIZE = 4096,
    MOST_ENDS = 8,
    MOST_BREAKS = 8,
    LONGEST_WORD = 24, /* at the start of other output, which could pass for base64 */
    MOST_TRIES = 8000
};

/* The text from an at sign on, without its line ends. */
struct window {
    char text[WINDOW_SIZE];
    size_t size;
    struct {
        size_t here, there; /* just after it, in `text` and in the log */
    } ends[MOST_ENDS];      /* the further at signs */
    size_t end_count;
    size_t breaks[MOST_BREAKS], break_count;
    size_t shortest; /* of the lines that are looked for */
    unsigned tries;
};

/* Whether a line of that size can have the character at that place. */
static bool fits(char character, size_t place, size_t size)
{
    if (place < ID_AT)
        return character == SONDE_LOG_PREFIX[place];
    if (place == OFFSET_AT - 1 || place == BYTES_AT - 1 || place == size - TAIL_SIZE)
        return character == ':';
    if (place == size - 1)
        return character == '@';
    if (place < BYTES_AT || place > size - TAIL_SIZE)
        return sonde_hex_digit(character) >= 0;
    char letter = (char)(character | ('a' ^ 'A'));
    return (letter >= 'a' && letter <= 'z') || (character >= '/' && character <= '9') ||
           character == '+' || character == '=';
}

static size_t fitting_head(const char *text, size_t most, size_t size)
{
    size_t count = 0;
    while (count < SONDE_MIN(most, size) && fits(text[count], count, size))
        count++;
    return count;
}

static size_t fitting_tail(const char *end, size_t most, size_t size)
{
    size_t count = 0;
    while (count < SONDE_MIN(most, size) && fits(*(end - 1 - count), size - 1 - count, size))
        count++;
    return count;
}

static uint32_t number_at(const char *digits)
{
    uint32_t number = 0;
    for (int i = 0; i < DIGITS; i++)
        number = number << 4 | (uint32_t)sonde_hex_digit(digits[i]);
    return number;
}

/* The caller has checked that each character is allowed at its place. */
static bool decode(const char *text, size_t size, struct sonde_log_line *line)
{
    struct sonde_buffer *bytes = &line->bytes;
    line->id = number_at(text + ID_AT);
    line->offset = number_at(text + OFFSET_AT);
    bytes->count = 0;
    return sonde_decode_base64(text + BYTES_AT, size - BYTES_AT - TAIL_SIZE, bytes) &&
           bytes->count > 0 &&
           number_at(text + size - TAIL_SIZE + 1) ==
               sonde_log_line_checksum(line->id, line->offset, bytes->items, bytes->count);
}

static bool read_whole(const char *text, size_t size, struct sonde_log_line *line)
{
    const char *end = memchr(text + 1, '@', SONDE_MIN(size, LONGEST) - 1);
    line->size = end ? (size_t)(end + 1 - text) : 0;
    return line->size >= SHORTEST && fitting_head(text, line->size, line->size) == line->size &&
           decode(text, line->size, line);
}

static bool starts_line(const char *text, size_t size)
{
    return size >= ID_AT && memcmp(text, SONDE_LOG_PREFIX, ID_AT) == 0;
}

/* It goes up to the next line's prefix. False if more text could make it longer. */
static bool fill_window(struct window *window, const char *text, size_t size)
{
    window->size = window->end_count = window->break_count = window->tries = 0;
    for (size_t at = 0; at < SONDE_MIN(size, WINDOW_SIZE); at++) {
        if (text[at] == '\n' || text[at] == '\r') {
            bool is_first = text[at - 1] != '\n' && text[at - 1] != '\r';
            if (is_first && window->break_count < MOST_BREAKS)
                window->breaks[window->break_count++] = window->size;
            continue;
        }
        window->text[window->size++] = text[at];
        if (at == 0 || text[at] != '@')
            continue;
        if (starts_line(text + at, size - at) || window->end_count == MOST_ENDS)
            return true;
        window->ends[window->end_count].here = window->size;
        window->ends[window->end_count++].there = at + 1;
    }
    return size >= WINDOW_SIZE + ID_AT;
}

/* Notes a second reading of a line that has one. */
static void try_rival(const char *text, size_t size, struct sonde_log_line *line)
{
    struct sonde_log_line other = {0};
    if (decode(text, size, &other) && other.bytes.count == line->bytes.count &&
        memcmp(other.bytes.items, line->bytes.items, other.bytes.count) != 0) {
        line->rival.count = 0;
        sonde_buffer_append(&line->rival, other.bytes.items, other.bytes.count);
    }
    sonde_buffer_free(&other.bytes);
}

/* Tries each way to join the start of `head` with what precedes `end`, but not `from`. */
static bool join(struct window *window, const char *head, size_t head_size, size_t from, size_t end,
                 struct sonde_log_line *line)
{
    bool is_found = false;
    for (size_t size = LONGEST; size >= window->shortest && !is_found; size -= 4) {
        size_t tail = fitting_tail(window->text + end, end - from, size);
        if (head_size + tail < size)
            continue;
        for (size_t cut = fitting_head(head, head_size, size);
             cut > 0 && cut + tail >= size && window->tries < MOST_TRIES; cut--) {
            char joined[LONGEST];
            memcpy(joined, head, cut);
            memcpy(joined + cut, window->text + end - (size - cut), size - cut);
            window->tries++;
            if (is_found)
                try_rival(joined, size, line);
            else
                is_found = decode(joined, size, line);
        }
    }
    return is_found;
}

/* The head is the window up to `cut`, and again from `resumed`. */
static bool mend_after(struct window *window, size_t cut, size_t resumed,
                       struct sonde_log_line *line)
{
    char head[LONGEST];
    size_t size = SONDE_MIN(LONGEST, cut + window->size - resumed);
    memcpy(head, window->text, cut);
    memcpy(head + cut, window->text + resumed, size - cut);
    /* A shorter line's head has a colon, digits and an at sign where a full one has base64. */
    size = SONDE_MIN(size, fitting_head(head, size, LONGEST) + TAIL_SIZE);
    for (size_t i = 0; i < window->end_count; i++) {
        line->size = window->ends[i].there;
        if (window->ends[i].here > resumed &&
            join(window, head, size, resumed, window->ends[i].here, line))
            return true;
    }
    return false;
}

/* Of two interruptions, the first must end with a line end. */
static bool mend_twice(struct window *window, size_t shortest, struct sonde_log_line *line)
{
    window->shortest = shortest;
    size_t head = fitting_head(window->text, window->size, LONGEST);
    for (size_t cut = head; cut >= ID_AT && cut + LONGEST_WORD >= head; cut--)
        for (size_t i = 0; i < window->break_count; i++)
            if (window->breaks[i] > cut && mend_after(window, cut, window->breaks[i], line))
                return true;
    return false;
}

/* Full lines are tried before short ones, since only a chunk's last line is short. */
static bool mend(struct window *window, struct sonde_log_line *line)
{
    window->shortest = SHORTEST;
    return mend_after(window, 0, 0, line) || mend_twice(window, LONGEST, line) ||
           mend_twice(window, SHORTEST, line);
}

enum sonde_log_verdict sonde_read_log_line(const char *text, size_t size, bool is_growing,
                                           bool may_mend, struct sonde_log_line *line)
{
    line->rival.count = 0;
    if (read_whole(text, size, line))
        return SONDE_LINE_IS_GOOD;
    struct window window;
    bool is_full = fill_window(&window, text, size);
    if (!is_full && is_growing)
        return SONDE_LINE_MAY_GO_ON;
    if (may_mend && mend(&window, line))
        return SONDE_LINE_IS_GOOD;
    /* A prompt such as "root@sonde:~#" has no digit after the prefix. */
    return window.tries > 0 || fitting_head(window.text, window.size, LONGEST) > ID_AT
               ? SONDE_LINE_IS_DAMAGED
               : SONDE_LINE_IS_OTHER_TEXT;
}
