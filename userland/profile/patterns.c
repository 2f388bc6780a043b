/* Finds the functions that a pattern stands for, or says why there are none. */
#include "patterns.h"
#include "profile.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_COMPARED = 64
};

void fail_pattern(const struct pattern *pattern, const char *format, ...)
{
    char reason[BUFSIZ];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fail("cannot %s %s: %s", pattern->verb, pattern->text, reason);
}

struct pattern *read_pattern(const char *verb, const char *text)
{
    struct pattern *pattern = malloc(sizeof *pattern);
    char *name = strdup(text);
    if (!pattern || !name)
        fail("out of memory");
    char *suffix = strchr(name, '%'), *colon = strchr(name, ':');
    *pattern = (struct pattern){.verb = verb, .text = text, .place = "", .wants_returns = suffix};
    if (suffix && strcmp(suffix, "%return") != 0)
        fail_pattern(pattern, "only %%return may follow the function");
    if (suffix)
        *suffix = '\0';
    if (colon && colon[1] != ':') {
        *colon = '\0';
        pattern->place = name;
        name = colon + 1;
    }
    if (!*name)
        fail("cannot %s '%s': it names no function", verb, text);
    pattern->is_prefix = name[strlen(name) - 1] == '*';
    name[strlen(name) - pattern->is_prefix] = '\0';
    pattern->name = name;
    return pattern;
}

/* The rest of the text, or null unless it begins so. */
static const char *after(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* A copy that the compiler has specialised for some of the callers. */
static bool is_clone_of(const char *symbol, const char *name)
{
    const char *rest = after(symbol, name);
    return (after(rest, ".constprop") || after(rest, ".isra") || after(rest, ".lto_priv")) &&
           !strstr(rest, ".cold") && !strstr(rest, ".part");
}

/* C++ makes _Z4namei of name(int), and _ZN5outer4nameEi of outer::name(int). */
static bool is_mangled(const char *symbol, const char *name)
{
    const char *rest = after(symbol, "_Z");
    if (!rest || strchr(rest, '.'))
        return false;
    bool is_nested = *rest == 'N';
    rest += strspn(rest, "NK");
    for (;; name += strlen("::")) {
        char *word;
        size_t length = strcspn(name, ":");
        if (strtoul(rest + (*rest == 'L'), &word, 10) != length || strncmp(word, name, length) != 0)
            return false;
        rest = word + length;
        name += length;
        if (!after(name, "::"))
            return !is_nested || *rest == 'E' || *rest == 'I' || *rest == 'B';
    }
}

static bool is_source_file(const char *place)
{
    static const char *const endings[] = {".c", ".cc", ".cpp", ".cxx", ".c++", ".S"};
    const char *ending = strrchr(place, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcmp(ending, endings[i]) == 0)
            return true;
    return strcmp(place, "global") == 0;
}

/* The place "global" picks the one that is not static. */
static const char *source_of(const struct function *function)
{
    return *function->source ? function->source : "global";
}

static bool matches(const struct pattern *pattern, const struct function *function)
{
    if (is_source_file(pattern->place) && strcmp(source_of(function), pattern->place) != 0)
        return false;
    const char *rest = after(function->name, pattern->name);
    if (pattern->is_prefix)
        return rest;
    return (rest && (!*rest || *rest == '@')) || is_clone_of(function->name, pattern->name) ||
           is_mangled(function->name, pattern->name);
}

const struct function *next_match(const struct pattern *pattern, const struct function *last)
{
    const struct function *end = pattern->binary->functions + pattern->binary->function_count;
    for (last = last ? last + 1 : pattern->binary->functions; last < end; last++)
        if (matches(pattern, last))
            return last;
    return NULL;
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t row[LONGEST_COMPARED + 1], length = strnlen(to, LONGEST_COMPARED);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (*from != to[i - 1]);
            size_t shifted = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = changed < shifted ? changed : shifted;
        }
    }
    return row[length];
}

static const char *title_of(const struct binary *binary)
{
    return binary->is_kernel ? "the kernel" : binary->path;
}

/* The binaries from `first` up to `end` were searched. */
static _Noreturn void fail_unknown(const struct pattern *pattern, const struct binary *first,
                                   const struct binary *end)
{
    const char *nearest = NULL, *nearest_title = NULL;
    size_t least = strlen(pattern->name) / 2 + 1;
    char advice[BUFSIZ / 2] = "";

    for (const struct binary *binary = first; binary != end; binary = binary->next) {
        if (!is_source_file(pattern->place) && debug_information_names(binary, pattern->name))
            fail_pattern(pattern,
                         "it has no code of its own in %s: it was inlined or optimised "
                         "away, or it is no function",
                         title_of(binary));
        for (size_t i = 0; i < binary->function_count; i++) {
            size_t distance = edit_distance(pattern->name, binary->functions[i].name);
            if (distance < least) {
                least = distance;
                nearest = binary->functions[i].name;
                nearest_title = title_of(binary);
            }
        }
    }
    if (nearest)
        snprintf(advice, sizeof advice, "; did you mean %s, in %s?", nearest, nearest_title);
    else if (first && first->is_stripped)
        snprintf(advice, sizeof advice, "; %s is stripped of its symbols", first->path);
    fail_pattern(pattern, "no such function%s%s",
                 geteuid() == 0 ? "" : " (and only root may probe the kernel)", advice);
}

/* A clone is static even if its original is not. */
static void check_one_meaning(const struct pattern *pattern)
{
    const struct function *first = NULL;
    for (const struct function *other = NULL; (other = next_match(pattern, other));) {
        if (pattern->is_prefix || is_clone_of(other->name, pattern->name))
            continue;
        first = first ? first : other;
        if (other->address != first->address && strcmp(other->source, first->source) != 0)
            fail_pattern(pattern, "it is ambiguous in %s; say %s:%s or %s:%s",
                         title_of(pattern->binary), source_of(first), pattern->name,
                         source_of(other), pattern->name);
    }
}

/* The first binary that has the name is meant: the program, then its libraries, then the kernel. */
void find_pattern(struct pattern *pattern, struct binary **binaries)
{
    struct binary *first = *binaries, *end = NULL;

    if (*pattern->place && !is_source_file(pattern->place)) {
        if (strcmp(pattern->place, "kernel") == 0 && geteuid() != 0)
            fail_pattern(pattern, "only root may probe the kernel");
        if (!(first = find_binary(binaries, pattern->place)))
            fail_pattern(pattern, "there is no program or library called %s", pattern->place);
        end = first->next;
    }
    for (pattern->binary = first; pattern->binary != end; pattern->binary = pattern->binary->next) {
        if (next_match(pattern, NULL)) {
            check_one_meaning(pattern);
            return;
        }
    }
    fail_unknown(pattern, first, end);
}

const char *name_of_match(const struct pattern *pattern, const struct function *function)
{
    return is_mangled(function->name, pattern->name) ? pattern->name : function->name;
}

const char *why_never_called(const struct function *function)
{
    if (function->is_indirect)
        return "it is an indirect function, whose code is chosen as the program loads";
    if (strstr(function->name, ".cold"))
        return "it is a part of another function, and is never called";
    return NULL;
}
