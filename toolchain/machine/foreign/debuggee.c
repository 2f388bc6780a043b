/* Lists a stub's CPUs, and learns their registers' numbers from its target description. */
#include "machine/foreign/debuggee.h"

#include "base/text.h"
#include "import/words.h"

#include <stdio.h>

enum {
    MOST_CPUS = 512,
    MOST_PROCESSES = 16,
    LONGEST_THREAD_NAME = 40,
    DESCRIPTION_STEP = 0x7f0,
    LONGEST_DESCRIPTION = 1 << 20,
    DEEPEST_INCLUDE = 2,
    X86_PRIVILEGE = 3,
    X86_PROTECTED = 1,
    X86_LONG_MODE_ACTIVE = 1 << 10,
    ARM_MODE = 0xf, /* 0 is the user's, in 32 and in 64 bits */
};

static bool list_threads(struct debuggee *debuggee, struct sonde_error *error)
{
    const char *reply = gdb_ask(&debuggee->gdb, error, "qfThreadInfo");
    for (; reply && reply[0] == 'm'; reply = gdb_ask(&debuggee->gdb, error, "qsThreadInfo")) {
        do {
            size_t length = strspn(++reply, "0123456789abcdefABCDEFp.");
            if (length == 0 || length > LONGEST_THREAD_NAME || debuggee->threads.count == MOST_CPUS)
                return sonde_fail(error, "its list of CPUs makes no sense");
            unsigned process = *reply == 'p' ? strtoul(reply + 1, NULL, 16) : 0;
            SONDE_APPEND(debuggee->threads,
                         (struct stub_thread){sonde_duplicate(reply, length), process});
            reply += length;
        } while (*reply == ',');
    }
    debuggee->cpu_count = SONDE_MAX(debuggee->threads.count, 1);
    return reply;
}

/* Only the first cluster is attached to begin with. One that does not exist answers with an error,
 * and one that does with its state. */
static bool attach_clusters(struct debuggee *debuggee, struct sonde_error *error)
{
    const char *features = gdb_ask(&debuggee->gdb, error, "qSupported:multiprocess+");
    if (!features || !strstr(features, "multiprocess+"))
        return features;
    debuggee->process_count = 1;
    while (debuggee->process_count < MOST_PROCESSES &&
           gdb_attach(&debuggee->gdb, debuggee->process_count + 1))
        debuggee->process_count++;
    return true;
}

static bool select_cpu(struct debuggee *debuggee, unsigned cpu, struct sonde_error *error)
{
    debuggee->selected = cpu;
    return debuggee->threads.count <= 1 ||
           gdb_ask(&debuggee->gdb, error, "Hg%s", debuggee->threads.items[cpu].id);
}

static uint64_t register_key(const struct debuggee *debuggee, const char *name, size_t length)
{
    unsigned process =
        debuggee->threads.count ? debuggee->threads.items[debuggee->selected].process : 0;
    /* QEMU lists an Arm register under its 32-bit or its 64-bit name, by its version. */
    struct sonde_text text = {name, length};
    sonde_text_drop_suffix(&text, "_EL1");
    return sonde_hash_bytes(text.start, text.size) + process;
}

/* The value of `attribute`, such as " name=", in the tag that starts at `tag`; or NULL. */
static const char *attribute_of(const char *tag, const char *attribute, size_t *length)
{
    const uint8_t *found = sonde_find_bytes(tag, strcspn(tag, ">"), attribute, strlen(attribute));
    if (!found || !found[strlen(attribute)])
        return NULL;
    const char *value = (const char *)found + strlen(attribute) + 1;
    *length = strcspn(value, "\"'");
    return value;
}

static void fetch_description(struct gdb *gdb, const char *name, size_t length,
                              struct sonde_buffer *text)
{
    const char *reply;
    do {
        reply = gdb_ask(gdb, NULL, "qXfer:features:read:%.*s:%zx,%x", (int)length, name,
                        text->count, DESCRIPTION_STEP);
        if (!reply || (*reply != 'm' && *reply != 'l'))
            return;
        for (const char *at = reply + 1; *at; at++)
            SONDE_APPEND(*text, *at == '}' && at[1] ? *++at ^ ' ' : *at);
    } while (*reply == 'm' && reply[1] && text->count < LONGEST_DESCRIPTION);
}

/* Registers are numbered in their order, unless they say otherwise. */
static void read_description(struct debuggee *debuggee, const char *file, size_t file_length,
                             unsigned depth, uint64_t *number)
{
    static const char architecture[] = "<architecture>";
    struct sonde_buffer text = {0};
    fetch_description(&debuggee->gdb, file, file_length, &text);
    for (const char *tag = sonde_buffer_text(&text), *value; (tag = strchr(tag, '<')); tag++) {
        size_t length;
        if (sonde_starts_with(tag, "<!--") && strstr(tag, "-->")) {
            tag = strstr(tag, "-->");
        } else if (sonde_starts_with(tag, architecture)) {
            value = tag + strlen(architecture);
            snprintf(debuggee->architecture, sizeof debuggee->architecture, "%.*s",
                     (int)strcspn(value, "<"), value);
        } else if (sonde_starts_with(tag, "<xi:include") && depth < DEEPEST_INCLUDE &&
                   (value = attribute_of(tag, " href=", &length))) {
            read_description(debuggee, value, length, depth + 1, number);
        } else if (sonde_starts_with(tag, "<reg ")) {
            if ((value = attribute_of(tag, "regnum=", &length)))
                *number = strtoull(value, NULL, 0);
            ++*number;
            if ((value = attribute_of(tag, "name=", &length)))
                *sonde_map_at(&debuggee->register_numbers, register_key(debuggee, value, length)) =
                    *number;
        }
    }
    sonde_buffer_free(&text);
}

bool debuggee_open(struct debuggee *debuggee, int socket, struct sonde_error *error)
{
    static const char first_file[] = "target.xml";
    debuggee->gdb.socket = socket;
    if (!attach_clusters(debuggee, error) || !list_threads(debuggee, error))
        return sonde_fail_within(error, "the gdb stub");
    for (unsigned cpu = 0; cpu < debuggee->cpu_count; cpu++) {
        const struct stub_thread *threads = debuggee->threads.items;
        if ((cpu == 0 || threads[cpu].process != threads[cpu - 1].process) &&
            select_cpu(debuggee, cpu, NULL))
            read_description(debuggee, first_file, strlen(first_file), 0, &(uint64_t){0});
    }
    return true;
}

void debuggee_detach(struct debuggee *debuggee)
{
    for (unsigned process = debuggee->process_count; process > 1; process--)
        gdb_ask(&debuggee->gdb, NULL, "D;%x", process);
    gdb_detach(&debuggee->gdb);
}

void debuggee_close(struct debuggee *debuggee)
{
    gdb_close(&debuggee->gdb);
    for (size_t i = 0; i < debuggee->threads.count; i++)
        free(debuggee->threads.items[i].id);
    free(debuggee->threads.items);
    sonde_map_free(&debuggee->register_numbers);
}

const struct sonde_cpu *debuggee_cpu(struct debuggee *debuggee)
{
    const char *name = debuggee->architecture;
    uint64_t features;
    if (sonde_starts_with(name, "i386"))
        return debuggee_read_register(debuggee, "efer", &features) &&
                       features & X86_LONG_MODE_ACTIVE
                   ? &sonde_cpu_x86_64
                   : &sonde_cpu_i386;
    if (sonde_starts_with(name, "riscv"))
        return strstr(name, "32") ? &sonde_cpu_riscv32 : &sonde_cpu_riscv64;
    return sonde_cpu_named(name);
}

bool debuggee_read_registers(struct debuggee *debuggee, const struct sonde_cpu *kind, unsigned cpu,
                             struct registers *registers, struct sonde_error *error)
{
    const char *reply =
        select_cpu(debuggee, cpu, error) ? gdb_ask(&debuggee->gdb, error, "g") : NULL;
    if (!reply)
        return sonde_fail_within(error, "the gdb stub");
    struct sonde_buffer block = {0};
    bool is_read = gdb_parse_hex(reply, &block) &&
                   registers_decode(kind, sonde_bytes_of(block.items, block.count), registers);
    sonde_buffer_free(&block);
    return is_read ||
           sonde_fail(error, "the kernel is for %s, and the guest's CPU is another", kind->name);
}

bool debuggee_read_register(struct debuggee *debuggee, const char *name, uint64_t *value)
{
    const uint64_t *number =
        sonde_map_find(&debuggee->register_numbers, register_key(debuggee, name, strlen(name)));
    const char *reply = number ? gdb_ask(&debuggee->gdb, NULL, "p%x", (unsigned)*number - 1) : NULL;
    struct sonde_buffer bytes = {0};
    bool is_read = reply && gdb_parse_hex(reply, &bytes);
    struct sonde_bytes reader = sonde_bytes_of(bytes.items, bytes.count);
    *value = is_read ? sonde_bytes_integer(&reader, SONDE_MIN(bytes.count, sizeof *value)) : 0;
    sonde_buffer_free(&bytes);
    return is_read;
}

void debuggee_write_register(struct debuggee *debuggee, const char *name, uint32_t value)
{
    const uint64_t *number =
        sonde_map_find(&debuggee->register_numbers, register_key(debuggee, name, strlen(name)));
    if (number)
        gdb_ask(&debuggee->gdb, NULL, "P%x=%08x", (unsigned)*number - 1, __builtin_bswap32(value));
}

void debuggee_read_special_registers(struct debuggee *debuggee, const struct sonde_cpu *kind,
                                     struct registers *registers)
{
    for (unsigned i = 0; i < SONDE_MOST_SPECIAL_REGISTERS && kind->special_registers[i]; i++) {
        uint64_t value;
        if (debuggee_read_register(debuggee, kind->special_registers[i], &value))
            registers_set(registers, SONDE_REGISTER_COUNT + i, value);
    }
}

/* A Cortex-M has none of these: its tasks are part of the one program. */
bool debuggee_is_in_user_mode(struct debuggee *debuggee)
{
    uint64_t value;
    if (debuggee_read_register(debuggee, "cs", &value))
        return (value & X86_PRIVILEGE) == X86_PRIVILEGE &&
               debuggee_read_register(debuggee, "cr0", &value) && value & X86_PROTECTED;
    if (debuggee_read_register(debuggee, "cpsr", &value))
        return (value & ARM_MODE) == 0;
    return debuggee_read_register(debuggee, "priv", &value) && value == 0;
}

void debuggee_read_memory(struct debuggee *debuggee, uint64_t address, size_t size,
                          struct sonde_buffer *bytes)
{
    if (debuggee->kept_ram)
        ram_read(debuggee->kept_ram, address, size, bytes);
    else
        gdb_read_memory(&debuggee->gdb, address, size, bytes);
}

bool debuggee_read_word(struct debuggee *debuggee, uint64_t address, unsigned size, uint64_t *value)
{
    struct sonde_buffer bytes = {0};
    debuggee_read_memory(debuggee, address, size, &bytes);
    struct sonde_bytes reader = sonde_bytes_of(bytes.items, bytes.count);
    *value = sonde_bytes_integer(&reader, size);
    sonde_buffer_free(&bytes);
    return !reader.failed;
}
