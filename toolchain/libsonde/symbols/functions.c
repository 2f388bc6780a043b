/* Gathers symbols into functions, and gives those that share a name labels that differ. */
#include "dwarf/dwarf.h"
#include "symbols/internal.h"

#include <ctype.h>

enum {
    /* Among more namesakes, files are not looked up and copies are not traced to their origin. */
    FEW_NAMESAKES = 64
};

struct member {
    struct sonde_symbol_entry *entry;
    struct member *owner;
    const char *path; /* of its source, as far as that is known; or "" */
    char *mark;       /* what its label has in brackets */
};

struct namesakes {
    struct member *items;
    size_t count, capacity;
};

static void demangle_all(struct sonde_object *object)
{
    struct sonde_names names = {0};
    for (size_t i = 0; i < object->symbols.count; i++) {
        SONDE_APPEND(names, &object->symbols.items[i].name);
        for (struct sonde_alias *alias = object->symbols.items[i].aliases; alias;
             alias = alias->next)
            SONDE_APPEND(names, &alias->name);
    }
    sonde_demangle(object, &names);
    free((void *)names.items);
    object->has_demangled = true;
    object->has_found_namesakes = false;
}

static bool has_mangled_name(const struct sonde_symbol_entry *entry)
{
    const struct sonde_alias *alias = entry->aliases;
    while (alias && !sonde_is_mangled(alias->name))
        alias = alias->next;
    return alias || sonde_is_mangled(entry->name);
}

static void link_namesakes(struct sonde_object *object)
{
    struct sonde_symbol_entry *entries = object->symbols.items;
    struct sonde_map latest = {0}; /* by the hash of a name: an index plus one */
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        uint64_t *last =
            sonde_map_at(&latest, sonde_hash_bytes(entries[i].name, strlen(entries[i].name)));
        entries[i].namesake = i;
        if (*last && strcmp(entries[*last - 1].name, entries[i].name) == 0) {
            entries[i].namesake = entries[*last - 1].namesake;
            entries[*last - 1].namesake = i;
        }
        *last = i + 1;
    }
    sonde_map_free(&latest);
    object->has_found_namesakes = true;
}

static bool is_derived(const struct sonde_symbol_entry *entry)
{
    return entry->stem != entry->symbol.raw_name;
}

static bool is_cold(const struct sonde_symbol_entry *entry)
{
    return is_derived(entry) && strstr(entry->symbol.raw_name + strlen(entry->stem), ".cold");
}

/* A global symbol has no file, but the code of one file lies together. */
static bool lie_together(const struct sonde_symbol_entry *local,
                         const struct sonde_symbol_entry *global)
{
    for (const struct sonde_symbol_entry *entry = SONDE_MIN(local, global);
         entry < SONDE_MAX(local, global); entry++)
        if (entry->file && local->file && entry->file != local->file)
            return false;
    return true;
}

/* How well a symbol would do as the origin of a part or copy; 0 if it cannot be. */
static unsigned merit_as_origin(const struct sonde_symbol_entry *derived,
                                const struct sonde_symbol_entry *other)
{
    if (strcmp(derived->stem, other->stem) != 0 || is_cold(other))
        return 0;
    if (other->file)
        return other->file != derived->file ? 0 : is_derived(other) ? 1 : 3;
    if (is_derived(other))
        return !derived->file;
    return is_cold(derived) || lie_together(derived, other) ? 2 : 0;
}

static void find_owners(struct namesakes *all)
{
    for (struct member *member = all->items; member < all->items + all->count; member++) {
        unsigned best = 0;
        member->owner = member;
        for (size_t i = 0;
             is_derived(member->entry) && all->count <= FEW_NAMESAKES && i < all->count; i++) {
            unsigned merit = merit_as_origin(member->entry, all->items[i].entry);
            /* Without files, as in a listing, it could belong to either of two. */
            if (merit >= best && merit > 0)
                member->owner = merit > best ? &all->items[i] : merit == 1 ? member->owner : member;
            best = SONDE_MAX(best, merit);
        }
    }
    for (struct member *member = all->items; member < all->items + all->count; member++)
        member->owner = member->owner->owner;
}

/* Rust's files are named after hashes, which say nothing. */
static const char *listed_path(const struct sonde_symbol_entry *entry)
{
    const char *ending = entry->file ? strrchr(entry->file, '.') : NULL;
    return ending && isalpha((unsigned char)ending[1]) && !strstr(entry->file, "-cgu") ? entry->file
                                                                                       : "";
}

static const char *source_path(struct sonde_object *object, const struct sonde_symbol_entry *entry)
{
    struct sonde_source_line lines[SONDE_MAX_INLINE_DEPTH];
    size_t count = sonde_dwarf_lines(sonde_object_dwarf(object), entry->symbol.address, lines);
    const char *path = count ? lines[count - 1].file : NULL, *listed = listed_path(entry);
    /* A function from a header is told from its twins by the file that included it. */
    if (!path || (*listed && !strstr(listed, ".o") &&
                  strcmp(sonde_base_name(listed), sonde_base_name(path)) != 0))
        return listed;
    return sonde_arena_copy(&object->arena, path, strlen(path));
}

/* The shortest end of a member's path that no other path has. */
static const char *unique_suffix(const struct namesakes *all, const struct member *member)
{
    const char *path = member->path, *end = sonde_base_name(path);
    for (size_t i = 0; i < all->count && all->count <= FEW_NAMESAKES; i++) {
        const char *other = all->items[i].path;
        while (end > path && strcmp(path, other) != 0 && strlen(other) >= strlen(end) &&
               strcmp(other + strlen(other) - strlen(end), end) == 0)
            for (end--; end > path && end[-1] != '/';)
                end--;
    }
    return end;
}

static bool is_listed_apart(const struct namesakes *all)
{
    for (size_t i = 0; i < all->count; i++)
        for (size_t k = 0; k <= i; k++) {
            const struct member *a = &all->items[i], *b = &all->items[k];
            if (a->owner == a && b->owner == b &&
                (a == b ? !*a->path : strcmp(a->path, b->path) == 0))
                return false;
        }
    return true;
}

static void mark_owners(struct sonde_object *object, struct namesakes *all)
{
    struct sonde_interner marks = {0};
    SONDE_ARRAY(unsigned) uses = {0};
    for (size_t i = 0; i < all->count; i++)
        all->items[i].path =
            all->items[i].owner == &all->items[i] ? listed_path(all->items[i].entry) : "";
    bool needs_lines = all->count <= FEW_NAMESAKES && !is_listed_apart(all);
    for (size_t i = 0; i < all->count && needs_lines; i++)
        if (all->items[i].owner == &all->items[i])
            all->items[i].path = source_path(object, all->items[i].entry);
    for (struct member *member = all->items; member < all->items + all->count; member++) {
        if (member->owner != member)
            continue;
        const char *file = unique_suffix(all, member);
        bool deletes = strchr(member->entry->name, '~') && strstr(member->entry->stem, "D0Ev");
        char *mark =
            sonde_format("%s%s%s", file, *file && deletes ? ", " : "", deletes ? "deleting" : "");
        uint32_t id = sonde_intern(&marks, mark, strlen(mark));
        unsigned number = ++*SONDE_AT(uses, id);
        member->mark = number > 1 ? sonde_format("%s%s#%u", mark, *mark ? " " : "", number)
                                  : sonde_format("%s", mark);
        free(mark);
    }
    sonde_interner_free(&marks);
    free(uses.items);
}

/* Names such as __libc_malloc and open64 only restate malloc and open, and glibc's __GI_ names
 * restate others. */
static bool is_restated(const char *name, const char *alias)
{
    return sonde_starts_with(alias, "__GI_") || strstr(alias, name + strspn(name, "_")) ||
           strstr(name, alias + strspn(alias, "_"));
}

static const char *keep(struct sonde_object *object, char *text)
{
    const char *kept = sonde_arena_copy(&object->arena, text, strlen(text));
    free(text);
    return kept;
}

/* Lists the aliases in their order of rank. Where one of them may as well be the function that
 * ran, as after identical code folding, the label says so. */
static void add_aliases(struct sonde_object *object, const struct sonde_symbol_entry *entry,
                        struct sonde_function_names *function)
{
    SONDE_ARRAY(const struct sonde_alias *) all = {0};
    for (const struct sonde_alias *alias = entry->aliases; alias; alias = alias->next)
        SONDE_APPEND(all, alias);
    const char **names = sonde_arena_allocate(&object->arena, (all.count + 1) * sizeof *names);
    const char *peer = NULL;
    size_t peers = 0;
    struct sonde_interner seen = {0};
    sonde_intern(&seen, entry->name, strlen(entry->name));
    while (all.count > 0) {
        const struct sonde_alias *alias = all.items[--all.count];
        if (sonde_intern(&seen, alias->name, strlen(alias->name)) <= function->alias_count)
            continue;
        names[function->alias_count++] = alias->name;
        if (alias->is_peer && !is_restated(entry->name, alias->name) && peers++ == 0)
            peer = alias->name;
    }
    function->aliases = names;
    if (peer)
        function->label =
            keep(object, peers > 1 ? sonde_format("%s (or %s and %zu more)", function->label, peer,
                                                  peers - 1)
                                   : sonde_format("%s (or %s)", function->label, peer));
    sonde_interner_free(&seen);
    free((void *)all.items);
}

static const struct sonde_function_names *
describe(struct sonde_object *object, const struct namesakes *all, const struct member *member)
{
    struct sonde_function_names *function = sonde_arena_allocate(&object->arena, sizeof *function);
    function->name = function->label = member->entry->name;
    function->file = member->mark ? unique_suffix(all, member) : "";
    if (member->mark && *member->mark)
        function->label = keep(object, sonde_format("%s (%s)", function->name, member->mark));
    add_aliases(object, member->entry, function);
    return function;
}

static int compare_members(const void *left, const void *right)
{
    return SONDE_COMPARE(((const struct member *)left)->entry,
                         ((const struct member *)right)->entry);
}

static void describe_namesakes(struct sonde_object *object, struct sonde_symbol_entry *first)
{
    struct namesakes all = {0};
    struct sonde_symbol_entry *entry = first;
    do
        SONDE_APPEND(all, (struct member){.entry = entry});
    while ((entry = &object->symbols.items[entry->namesake]) != first);
    SONDE_SORT(all, compare_members);
    find_owners(&all);
    size_t owners = 0;
    for (size_t i = 0; i < all.count; i++)
        owners += all.items[i].owner == &all.items[i];
    if (owners > 1 && !strstr(first->name, "@plt"))
        mark_owners(object, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].owner == &all.items[i] && !all.items[i].entry->function)
            all.items[i].entry->function = describe(object, &all, &all.items[i]);
    for (size_t i = 0; i < all.count; i++) {
        all.items[i].entry->function = all.items[i].owner->entry->function;
        free(all.items[i].mark);
    }
    free(all.items);
}

const struct sonde_function_names *sonde_object_function(struct sonde_object *object,
                                                         const struct sonde_symbol *symbol)
{
    struct sonde_symbol_entry *entry =
        &object->symbols.items[(const struct sonde_symbol_entry *)symbol - object->symbols.items];
    if (entry->function)
        return entry->function;
    if (!object->has_demangled && has_mangled_name(entry))
        demangle_all(object);
    if (!object->has_found_namesakes)
        link_namesakes(object);
    describe_namesakes(object, entry);
    return entry->function;
}

const char *sonde_object_symbol_name(struct sonde_object *object, const struct sonde_symbol *symbol)
{
    return sonde_object_function(object, symbol)->name;
}
