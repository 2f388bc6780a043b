/* Declares a trace's layouts in TSDL. ctf_stream.c writes the same fields in the same order. */
#include "export/ctf.h"

#include <ctype.h>

static const char layouts[] =
    "/* CTF 1.8 */\n"
    "\n"
    "typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
    "typealias integer { size = 64; align = 8; signed = false; base = 16; } := x64;\n"
    "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"
    "\n"
    "trace {\n"
    "    major = 1;\n"
    "    minor = 8;\n"
    "    byte_order = le;\n"
    "    packet.header := struct { u32 magic; u32 stream_id; };\n"
    "};\n"
    "\n"
    "clock {\n"
    "    name = monotonic;\n"
    "    description = \"Nanoseconds since the guest's boot\";\n"
    "    freq = 1000000000;\n"
    "};\n"
    "\n"
    "typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := moment;\n"
    "\n"
    "stream {\n"
    "    id = 0;\n"
    "    packet.context := struct {\n"
    "        moment timestamp_begin;\n"
    "        moment timestamp_end;\n"
    "        u64 content_size;\n"
    "        u64 packet_size;\n"
    "        u64 events_discarded;\n"
    "    };\n"
    "    event.header := struct { u32 id; moment timestamp; };\n"
    "    event.context := struct { u32 cpu_id; };\n"
    "};\n";

/* Every event has these, so its own fields must be called something else. */
static const char *const common_names[] = {
    "ip", "tid", "pid", "period", "comm", "count", "callchain_size", "callchain", "functions",
};

static void put_setting(struct sonde_output *metadata, const char *name, const char *text)
{
    sonde_put_format(metadata, "    %s = \"", name);
    for (const char *at = *text ? text : "unknown"; *at; at++)
        sonde_put_char(metadata, *at >= ' ' && *at <= '~' && !strchr("\"\\", *at) ? *at : '?');
    sonde_put(metadata, "\";\n");
}

/* A new string, with a leading underscore that readers drop: it lets keywords be names. */
static char *identifier_for(const char *name)
{
    char *identifier = sonde_format("_%s", *name ? name : "field");
    for (char *at = identifier; *at; at++)
        if (*at & 0x80 || !isalnum((unsigned char)*at))
            *at = '_';
    return identifier;
}

static void put_counter_totals(struct sonde_output *metadata, const struct sonde_profile *profile)
{
    struct sonde_interner names = {0};
    SONDE_ARRAY(uint64_t) totals = {0};
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(profile, i)); i++) {
        for (size_t j = 0; j < thread->counter_count; j++) {
            char *name = identifier_for(thread->counters[j].name);
            uint32_t id = sonde_intern(&names, name, strlen(name));
            *SONDE_AT(totals, id) += thread->counters[j].value;
            free(name);
        }
    }
    for (size_t i = 0; i < totals.count; i++)
        sonde_put_format(metadata, "    total%s = %llu;\n", names.items[i].text,
                         (unsigned long long)SONDE_MIN(totals.items[i], INT64_MAX));
    free(totals.items);
    sonde_interner_free(&names);
}

void sonde_ctf_declare_trace(struct sonde_output *metadata, const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    sonde_put(metadata, layouts);
    sonde_put(metadata, "\nenv {\n");
    put_setting(metadata, "host", "guest");
    put_setting(metadata, "sysname", "");
    put_setting(metadata, "release", facts->kernel_build_id);
    put_setting(metadata, "version", SONDE_VERSION);
    put_setting(metadata, "machine", facts->architecture);
    put_setting(metadata, "domain", "kernel");
    put_setting(metadata, "tracer_name", "sonde");
    put_counter_totals(metadata, profile);
    sonde_put(metadata, "};\n");
}

static const char *type_of(enum sonde_value_kind kind)
{
    switch (kind) {
    case SONDE_VALUE_SIGNED:
        return "i64";
    case SONDE_VALUE_ADDRESS:
        return "x64";
    case SONDE_VALUE_BOOLEAN:
        return "u8";
    case SONDE_VALUE_REAL:
        return "f64";
    case SONDE_VALUE_TEXT:
        return "string";
    default:
        return "u64";
    }
}

/* A name that is taken gets underscores after it. */
static void put_field(struct sonde_output *metadata, struct sonde_interner *taken,
                      const struct sonde_value *value)
{
    char *identifier = identifier_for(value->name);
    for (size_t known = taken->count;
         sonde_intern(taken, identifier + 1, strlen(identifier + 1)) < known;) {
        char *longer = sonde_format("%s_", identifier);
        free(identifier);
        identifier = longer;
    }
    sonde_put_format(metadata, "        %s %s;\n", type_of(value->kind), identifier);
    free(identifier);
}

void sonde_ctf_declare_class(struct sonde_output *metadata, uint32_t id,
                             const struct sonde_ctf_class *class, const struct sonde_value *values,
                             size_t value_count)
{
    sonde_put_format(metadata,
                     "\nevent {\n    name = \"%s\";\n    id = %u;\n    stream_id = 0;\n"
                     "    fields := struct {\n        x64 ip;\n        i64 tid;\n        i64 pid;\n"
                     "        u64 period;\n        string comm;\n%s",
                     sonde_type_names[class->type], id,
                     class->has_count ? "        u64 count;\n" : "");
    struct sonde_interner taken = {0};
    for (size_t i = 0; i < SONDE_COUNT(common_names); i++)
        sonde_intern(&taken, common_names[i], strlen(common_names[i]));
    for (size_t i = 0; i < value_count; i++)
        if (!values[i].is_absent)
            put_field(metadata, &taken, &values[i]);
    sonde_interner_free(&taken);
    sonde_put(metadata, "        u32 callchain_size;\n        x64 callchain[callchain_size];\n"
                        "        string functions[callchain_size];\n    };\n};\n");
}
