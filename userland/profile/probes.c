/* --probe [PLACE:]FUNCTION[%return]: finds each function, and asks the kernel for its probe. */
#include "profile.h"
#include "symbols.h"
#include <err.h>
#include <errno.h>
#include <profiling.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_COMPARED = 64
};

/* One --probe. */
struct wish {
    const char *text;
    const char *place; /* a binary or a source file, or "" */
    const char *name;
    bool is_prefix, wants_returns;
    struct binary *binary; /* where it was found */
    struct wish *next;
};

static struct wish *wishes, **wishes_end = &wishes;
static struct binary *binaries;

void add_probe(const char *text)
{
    struct wish *wish = calloc(1, sizeof *wish);
    char *name = strdup(text);
    if (!wish || !name)
        fail("out of memory");
    char *suffix = strchr(name, '%'), *colon = strchr(name, ':');
    if (suffix && strcmp(suffix, "%return") != 0)
        fail("cannot probe %s: only %%return may follow the function", text);
    if (suffix)
        *suffix = '\0';
    wish->place = "";
    if (colon && colon[1] != ':') {
        *colon = '\0';
        wish->place = name;
        name = colon + 1;
    }
    if (!*name)
        fail("cannot probe '%s': it names no function", text);
    wish->is_prefix = name[strlen(name) - 1] == '*';
    name[strlen(name) - wish->is_prefix] = '\0';
    wish->text = text;
    wish->name = name;
    wish->wants_returns = suffix;
    *wishes_end = wish;
    wishes_end = &wish->next;
}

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
    const char *ending = strrchr(place, '.');
    if (!ending)
        return strcmp(place, "global") == 0;
    return after(ending, ".c") || strcmp(ending, ".S") == 0;
}

/* The place "global" picks the one that is not static. */
static const char *source_of(const struct function *function)
{
    return *function->source ? function->source : "global";
}

static bool matches(const struct wish *wish, const struct function *function)
{
    if (is_source_file(wish->place) && strcmp(source_of(function), wish->place) != 0)
        return false;
    const char *rest = after(function->name, wish->name);
    if (wish->is_prefix)
        return rest;
    return (rest && (!*rest || *rest == '@')) || is_clone_of(function->name, wish->name) ||
           is_mangled(function->name, wish->name);
}

/* The next function after `last`, which may be null. */
static const struct function *next_match(const struct wish *wish, const struct function *last)
{
    const struct function *end = wish->binary->functions + wish->binary->function_count;
    for (last = last ? last + 1 : wish->binary->functions; last < end; last++)
        if (matches(wish, last))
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
static _Noreturn void fail_unknown(const struct wish *wish, const struct binary *first,
                                   const struct binary *end)
{
    const char *nearest = NULL, *nearest_title = NULL;
    size_t least = strlen(wish->name) / 2 + 1;
    char advice[BUFSIZ / 2] = "";

    for (const struct binary *binary = first; binary != end; binary = binary->next) {
        if (!is_source_file(wish->place) && debug_information_names(binary, wish->name))
            fail("cannot probe %s: it has no code of its own in %s: it was inlined or optimised "
                 "away, or it is no function",
                 wish->text, title_of(binary));
        for (size_t i = 0; i < binary->function_count; i++) {
            size_t distance = edit_distance(wish->name, binary->functions[i].name);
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
    fail("cannot probe %s: no such function%s%s", wish->text,
         geteuid() == 0 ? "" : " (and only root may probe the kernel)", advice);
}

/* A clone is static even if its original is not. */
static void check_one_meaning(const struct wish *wish)
{
    const struct function *first = NULL;
    for (const struct function *other = NULL; (other = next_match(wish, other));) {
        if (wish->is_prefix || is_clone_of(other->name, wish->name))
            continue;
        first = first ? first : other;
        if (other->address != first->address && strcmp(other->source, first->source) != 0)
            fail("cannot probe %s: it is ambiguous in %s; say %s:%s or %s:%s", wish->text,
                 title_of(wish->binary), source_of(first), wish->name, source_of(other),
                 wish->name);
    }
}

/* The first binary that has the name is meant: the program, then its libraries, then the kernel. */
static void find_wish(struct wish *wish)
{
    struct binary *first = binaries, *end = NULL;

    if (*wish->place && !is_source_file(wish->place)) {
        if (strcmp(wish->place, "kernel") == 0 && geteuid() != 0)
            fail("cannot probe %s: only root may probe the kernel", wish->text);
        if (!(first = find_binary(&binaries, wish->place)))
            fail("cannot probe %s: there is no program or library called %s", wish->text,
                 wish->place);
        end = first->next;
    }
    for (wish->binary = first; wish->binary != end; wish->binary = wish->binary->next) {
        if (next_match(wish, NULL)) {
            check_one_meaning(wish);
            return;
        }
    }
    fail_unknown(wish, first, end);
}

void find_probes(const char *program, pid_t pid)
{
    if (wishes)
        binaries = list_binaries(program, pid);
    for (struct wish *wish = wishes; wish; wish = wish->next)
        find_wish(wish);
}

const struct function *find_function(const char *text, const char *program, pid_t pid,
                                     const struct binary **binary)
{
    add_probe(text);
    struct wish *wish = wishes;
    wishes = NULL;
    if (wish->is_prefix || wish->wants_returns)
        fail("cannot trace %s: name one function", text);
    binaries = list_binaries(program, pid);
    find_wish(wish);
    *binary = wish->binary;
    return next_match(wish, NULL);
}

bool has_probes(void)
{
    return wishes;
}

static const char *reason_for(int error)
{
    switch (error) {
    case EPERM:
        return "only a recording's owner may add probes, and only root to the kernel";
    case EDEADLK:
        return "it handles traps, NMIs or the profiler's own events, so a probe would call itself";
    case ENOEXEC:
        return "its first instruction is unknown, or cannot run at another address";
    case ENOSPC:
        return "there are too many probes, or names in this user's recordings";
    case ENOSYS:
        return "this kernel has no probes";
    default:
        return strerror(error);
    }
}

/* Returns why it was refused, or null. */
static const char *request_probe(pid_t target, const struct binary *binary,
                                 const struct function *function, const char *name, unsigned flags)
{
    const struct sonde_probe_request probe = {
        .size = sizeof probe,
        .flags = flags | (binary->is_kernel ? SONDE_PROBE_IN_KERNEL : 0),
        .place = binary->is_kernel ? function->address : function->offset,
        .name = (uintptr_t)name,
        .name_size = strcspn(name, "@"),
        .fd = binary->fd,
    };
    if (function->is_indirect)
        return "it is an indirect function, whose code is chosen as the program loads";
    if (strstr(name, ".cold"))
        return "it is a part of another function, and is never called";
    return profiling_probe(target, &probe) < 0 ? reason_for(errno) : NULL;
}

/* A longjmp lands behind the call of setjmp, where the kernel must learn which calls it ended. */
static void watch_long_jumps(pid_t target)
{
    static const char *const names[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};
    for (struct binary *binary = binaries; binary; binary = binary->next) {
        for (size_t i = 0; !binary->is_kernel && i < sizeof names / sizeof *names; i++) {
            const struct function *found =
                next_match(&(struct wish){.place = "", .name = names[i], .binary = binary}, NULL);
            if (found)
                request_probe(target, binary, found, "", SONDE_PROBE_RETURNS_TWICE);
        }
    }
}

/* Of the functions that a prefix stands for, those that are refused are named and left out. */
static bool set_wish(pid_t target, const struct wish *wish)
{
    size_t accepted = 0;
    for (const struct function *function = NULL; (function = next_match(wish, function));) {
        const char *name = is_mangled(function->name, wish->name) ? wish->name : function->name;
        const char *refusal = request_probe(target, wish->binary, function, name,
                                            wish->wants_returns ? SONDE_PROBE_RETURNS : 0);
        if (refusal)
            warnx("cannot probe %s: %s", name, refusal);
        if (refusal && !wish->is_prefix)
            return false;
        accepted += !refusal;
    }
    return accepted > 0;
}

bool set_probes(pid_t target)
{
    bool awaits_user_returns = false;
    for (const struct wish *wish = wishes; wish; wish = wish->next)
        awaits_user_returns |= wish->wants_returns && !wish->binary->is_kernel;
    if (awaits_user_returns)
        watch_long_jumps(target);
    for (const struct wish *wish = wishes; wish; wish = wish->next)
        if (!set_wish(target, wish))
            return false;
    return true;
}
