/* Puts what a recording knows about its own quality into sentences. */
#include "analysis/trust.h"

#include "analysis/cost.h"
#include "analysis/counted.h"
#include "analysis/figures.h"
#include "model/breaks.h"
#include "model/model.h"

#include <inttypes.h>
#include <math.h>

enum {
    FEW_SAMPLES = 100
};
static const double NOTABLE_SHARE = 0.01;
static const double MANY_BROKEN_SHARE = 0.05;
static const double MOST_FIRMWARE_SHARE = 0.1;
static const double MUCH_OVERHEAD_SHARE = 0.1;
static const double DISAGREEMENT = 0.05;

/* The rest are as for printf. */
#define ADD_SENTENCE(sentences, ...) SONDE_APPEND(sentences, sonde_format(__VA_ARGS__))

const char *const sonde_clock_names[] = {
    [SONDE_TIME_UNKNOWN] = "unknown",
    [SONDE_TIME_WALL] = "wall",
    [SONDE_TIME_INSTRUCTIONS] = "instructions",
};

static void finish_sentence(struct sonde_trust *trust, struct sonde_output *sentence)
{
    ADD_SENTENCE(trust->summary, "%s.", sonde_buffer_text(&sentence->buffer));
    sonde_output_discard(sentence);
}

static void put_sampler(struct sonde_output *sentence, const struct sonde_facts *facts)
{
    static const char *const samplers[] = {
        [SONDE_SAMPLER_UNKNOWN] = "",        [SONDE_SAMPLER_NMI] = " by NMI",
        [SONDE_SAMPLER_TIMER] = " by timer", [SONDE_SAMPLER_DEBUGGER] = " by debugger",
        [SONDE_SAMPLER_COUNTER] = "",
    };
    if (facts->sampler == SONDE_SAMPLER_COUNTER)
        sonde_put_format(sentence, ", one per %s %s,",
                         sonde_count_figure(facts->sample_period).text, facts->sample_counter);
    else if (facts->sample_hz)
        sonde_put_format(sentence, " at %s Hz", sonde_count_figure(facts->sample_hz).text);
    sonde_put(sentence, samplers[facts->sampler]);
}

static void describe_events(struct sonde_trust *trust, const struct sonde_weight *weight)
{
    const struct sonde_facts *facts = trust->facts;
    struct sonde_output sentence;
    sonde_output_to_memory(&sentence);
    sonde_put(&sentence, sonde_count_figure(trust->events).text);
    if (weight->measure == SONDE_MEASURE_AMOUNT && !weight->is_sampled) {
        sonde_put_format(&sentence, " stack%s, counted and not sampled",
                         sonde_plural(trust->events));
        sonde_put(&sentence, facts->has_time ? "," : "");
    } else if (weight->is_sampled) {
        sonde_put_format(&sentence, " sample%s", sonde_plural(trust->events));
        put_sampler(&sentence, facts);
    } else {
        const char *name = sonde_only_type_name(weight->types);
        sonde_put_format(&sentence, " %s%sevent%s", name ? name : "", name ? " " : "",
                         sonde_plural(trust->events));
    }
    if (facts->has_time)
        sonde_put_format(&sentence, " in %s",
                         sonde_time_figure(facts->end_ns - facts->start_ns).text);
    /* A port may count CPUs that the machine lacks. */
    if (*facts->architecture)
        sonde_put_format(&sentence, ", on %u %s CPU%s", facts->last_busy_cpu + 1,
                         facts->architecture, sonde_plural(facts->last_busy_cpu + 1));
    finish_sentence(trust, &sentence);
}

static void describe_clock(struct sonde_trust *trust, const struct sonde_profile *profile)
{
    static const char *const clocks[] = {
        [SONDE_TIME_UNKNOWN] = "Unknown clock",
        [SONDE_TIME_WALL] = "Wall clock, so runs differ",
        [SONDE_TIME_INSTRUCTIONS] = "Instruction clock (1 ns each)",
    };
    struct sonde_output sentence;
    sonde_output_to_memory(&sentence);
    sonde_put(&sentence, clocks[trust->facts->time_base]);
    struct sonde_cost cost = sonde_exact_cost(profile);
    if (cost.is_measured && sonde_selects_whole_threads(profile)) {
        if (trust->facts->time_base == SONDE_TIME_INSTRUCTIONS)
            sonde_put_format(&sentence, ": %s instructions", sonde_count_figure(cost.run_ns).text);
        else
            sonde_put_format(&sentence, ": %s on a CPU", sonde_time_figure(cost.run_ns).text);
        if (sonde_cost_is_elapsed_time(trust->facts) || trust->facts->unread_ns)
            sonde_put(&sentence, ", the profiler's included");
        else if (!sonde_is_trace(trust->facts))
            sonde_put_format(&sentence, ", +%s profiling",
                             sonde_share_figure(sonde_share(cost.overhead_ns, cost.run_ns)).text);
    }
    finish_sentence(trust, &sentence);
}

static void describe_quality(struct sonde_trust *trust, const struct sonde_profile *profile)
{
    const struct sonde_stack_quality *quality = &trust->quality;
    ADD_SENTENCE(
        trust->summary, "%s lost. Stacks: %s cut, %s broken, %s with unresolved addresses.",
        sonde_count_figure(trust->lost).text, sonde_count_figure(quality->cut).text,
        sonde_count_figure(quality->broken).text, sonde_count_figure(quality->unresolved).text);
    if (sonde_profile_filter(profile))
        ADD_SENTENCE(trust->summary, "Only what passes the filter is counted.");
}

static const char *explain_break(const struct sonde_stack_break *commonest, bool is_copied)
{
    static const char *const causes[SONDE_BREAK_COUNT] = {
        [SONDE_BREAKS_AT_BAD_WORD] = "whose caller cannot be read: its stack may be overwritten, "
                                     "or out of the recorder's reach.",
        [SONDE_BREAKS_WITHOUT_BINARY] = "which lies in no binary that was found.",
        [SONDE_BREAKS_WITHOUT_FRAME_POINTER] = "which keeps no frame pointer. Record with --unwind "
                                               "dwarf, or build it with -fno-omit-frame-pointer.",
        [SONDE_BREAKS_WITHOUT_RULES] = "which has no call-frame information. Build it with -g.",
        [SONDE_BREAKS_AT_TRAP] = "a handler whose interrupted registers were not recorded.",
        [SONDE_BREAKS_AT_OTHER_STACK] =
            "whose callers are on another stack, which was not recorded.",
    };
    if (commonest->cause == SONDE_BREAKS_AT_TRAP && !is_copied && commonest->function->is_kernel)
        return "the stub of a trap. A port leads the walk through it with sonde_port_trap().";
    if (commonest->cause == SONDE_BREAKS_WITHOUT_FRAME_POINTER && is_copied)
        return "which keeps no frame pointer, and a listing has only names. Use the ELF file.";
    return causes[commonest->cause];
}

/* Goes by what most of the addresses without a name have in common. */
static const char *explain_namelessness(struct sonde_profile *profile)
{
    size_t stripped = 0, generated = 0, beside_kernel = 0, others = 0;
    bool has_kernel = false;
    if (sonde_profile_is_imported(profile))
        return "The tool that wrote this file found none.";
    for (uint32_t i = 0; i < sonde_profile_frame_count(profile); i++) {
        const struct sonde_frame *frame = sonde_profile_frame(profile, i);
        bool has_binary = sonde_profile_place(profile, frame).object != NULL;
        has_kernel |= frame->is_kernel && has_binary;
        if (frame->function->is_resolved)
            continue;
        if (has_binary)
            stripped++;
        else if (frame->mapping && !*frame->mapping->name)
            generated++;
        else if (frame->is_kernel && !frame->mapping)
            beside_kernel++;
        else
            others++;
    }
    size_t most = SONDE_MAX(SONDE_MAX(stripped, generated), SONDE_MAX(beside_kernel, others));
    if (stripped == most && most > 0)
        return "Its binary is stripped, and no debug file was found.";
    if (generated == most && most > 0)
        return "The program generated that code, which only its perf-PID.map can name.";
    if (beside_kernel == most && has_kernel)
        return "It lies outside the kernel's file: in firmware, a module, or code that is mapped "
               "twice. FILE@ADDRESS says what runs there.";
    return sonde_finder_has_given(sonde_profile_finder(profile))
               ? "It lies in none of the files that could be used."
               : "Give its binary with --elf or --sysroot.";
}

static void doubt_names(struct sonde_trust *trust, struct sonde_profile *profile)
{
    double unresolved = sonde_share(trust->quality.unresolved_leaf, trust->quality.stacks);
    if (unresolved >= NOTABLE_SHARE)
        ADD_SENTENCE(trust->doubts, "%s of the stacks end at an address with no name. %s",
                     sonde_share_figure(unresolved).text, explain_namelessness(profile));
}

static void doubt_stacks(struct sonde_trust *trust, struct sonde_profile *profile)
{
    const struct sonde_stack_quality *quality = &trust->quality;
    const struct sonde_stack_break *commonest = sonde_commonest_break(profile);
    double cut = sonde_share(quality->cut, quality->stacks);
    double broken = sonde_share(quality->broken, quality->stacks);
    bool is_copied = trust->facts->stack_copy_size != 0;
    if (broken >= MANY_BROKEN_SHARE && commonest)
        ADD_SENTENCE(trust->doubts,
                     "%s of the stacks break off, so callers get too little. The commonest "
                     "place is %s, %s",
                     sonde_share_figure(broken).text, commonest->function->label,
                     explain_break(commonest, is_copied));
    else if (broken >= MANY_BROKEN_SHARE)
        ADD_SENTENCE(trust->doubts, "%s of the stacks break off, so callers get too little.",
                     sonde_share_figure(broken).text);
    if (cut >= NOTABLE_SHARE)
        ADD_SENTENCE(trust->doubts,
                     "%s of the stacks were cut, and lack their outer callers. Record "
                     "with a larger %s.",
                     sonde_share_figure(cut).text,
                     is_copied ? "copy (--unwind dwarf,SIZE, or a port's stack_copy_size)"
                               : "--depth");
}

static void doubt_samples(struct sonde_trust *trust)
{
    if (*trust->facts->blind_spot)
        ADD_SENTENCE(trust->doubts, "%s", trust->facts->blind_spot);
    if (trust->events > 0 && trust->quality.stacks < FEW_SAMPLES && trust->facts->sample_hz)
        ADD_SENTENCE(trust->doubts, "With so few samples, shares are rough. Record with a higher "
                                    "rate (-F), or for longer.");
}

/* Samples cannot land in the sampler, but they do land in the other hooks. */
static void doubt_overhead(struct sonde_trust *trust)
{
    const struct sonde_facts *facts = trust->facts;
    uint64_t samples = facts->events[SONDE_TYPE_SAMPLE];
    if (sonde_share(facts->overhead_ns, facts->run_ns) >= MUCH_OVERHEAD_SHARE && samples > 0 &&
        facts->total_events - samples > samples)
        ADD_SENTENCE(trust->doubts,
                     "Samples also fall in the hooks that record other events (sonde_*).");
}

/* Run times, samples and the clock are measured apart, so a fault in one shows against the others.
 */
static void doubt_run_time(struct sonde_trust *trust, const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = trust->facts;
    if (!facts->has_run_time || facts->lost_run_times || facts->lacks_its_end)
        return;
    uint64_t all = 0, elapsed = facts->end_ns - facts->start_ns;
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(profile, i)); i++)
        all += thread->run_ns + thread->overhead_ns;
    bool has_wrapped = strcmp(facts->mode, "ring") == 0 && facts->total_lost;
    double filled = sonde_share(all, elapsed * facts->cpu_count);
    if (!has_wrapped &&
        (filled > 1 + DISAGREEMENT ||
         (sonde_share(all, elapsed) < 1 - DISAGREEMENT && sonde_watches_one_cpu(facts) &&
          (facts->has_linux_syscalls || !facts->events[SONDE_TYPE_INTERRUPT]))))
        ADD_SENTENCE(trust->doubts,
                     "The threads' run times add up to %s, but by the clock %s passed. Does the "
                     "port report every thread and every switch?",
                     sonde_time_figure(all).text, sonde_time_figure(elapsed).text);

    /* An idle CPU need not be sampled, and a wall clock's timer may fall behind. */
    if (!(facts->enabled_types & SONDE_BIT_OF(SAMPLE)) || !facts->sample_hz ||
        facts->time_base != SONDE_TIME_INSTRUCTIONS || facts->lost[SONDE_TYPE_SAMPLE])
        return;
    double samples = (double)facts->events[SONDE_TYPE_SAMPLE];
    double least = sonde_share(facts->run_ns, facts->sample_period);
    double most = sonde_share(all, facts->sample_period);
    double slack = 2 * DISAGREEMENT * most + 4 * sqrt(most + 1);
    if (samples < least - slack || samples > most + slack)
        ADD_SENTENCE(trust->doubts,
                     "The samples stand for %s, but the threads ran for %s. Is the rate right, and "
                     "can a sample interrupt all code?",
                     sonde_time_figure(sonde_round(samples * (double)facts->sample_period)).text,
                     sonde_time_figure(samples < least ? facts->run_ns : all).text);
}

static void doubt_frees(struct sonde_trust *trust, uint64_t types, enum sonde_type allocation,
                        enum sonde_type release)
{
    const struct sonde_facts *facts = trust->facts;
    const char *name = sonde_type_names[release];
    if (!(types & SONDE_TYPE_BIT(allocation)) || facts->events[allocation] == 0)
        return;
    if (!(facts->enabled_types & SONDE_TYPE_BIT(release)))
        ADD_SENTENCE(trust->doubts, "No %s was recorded, so blocks only seem live. Add -t %s.",
                     name, name);
    if (facts->lost[release])
        ADD_SENTENCE(trust->doubts, "Lost %s events, whose blocks may only seem live: %s.", name,
                     sonde_count_figure(facts->lost[release]).text);
}

static void doubt_completeness(struct sonde_trust *trust, const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = trust->facts;
    if (trust->lost)
        ADD_SENTENCE(
            trust->doubts, "%s of these events were lost, so the figures are too low.",
            sonde_share_figure(sonde_share(trust->lost, trust->lost + trust->events)).text);
    if (facts->total_lost > trust->lost)
        ADD_SENTENCE(trust->doubts, "Lost events of other types: %s.",
                     sonde_count_figure(facts->total_lost - trust->lost).text);
    if (facts->damaged_chunks)
        ADD_SENTENCE(trust->doubts, "Damaged chunks, left out: %" PRIu64 ".",
                     facts->damaged_chunks);
    if (sonde_doubts_open_chunks(facts))
        ADD_SENTENCE(trust->doubts,
                     "Unverified chunks, found open and so with no checksum: %" PRIu64 ".",
                     facts->unverified_chunks);
    if (facts->skipped_lines)
        ADD_SENTENCE(trust->doubts, "Lines that could not be read: %" PRIu64 ".",
                     facts->skipped_lines);
    if (sonde_lost_some_cost(facts))
        ADD_SENTENCE(trust->doubts, "Part of the run time was lost, so there is no exact cost.");
    struct sonde_cost cost = sonde_exact_cost(profile);
    if (sonde_share(cost.error_ns, cost.run_ns) >= NOTABLE_SHARE)
        ADD_SENTENCE(trust->doubts,
                     "The recording was never stopped, so its run time may be off by %s.",
                     sonde_time_figure(cost.error_ns).text);
    if (facts->lacks_its_end)
        ADD_SENTENCE(trust->doubts, "The recording is cut short.");
    if (facts->unknown_events)
        ADD_SENTENCE(trust->doubts, "Events of unknown types, skipped: %" PRIu64 ".",
                     facts->unknown_events);
    if (facts->is_unprivileged)
        ADD_SENTENCE(trust->doubts, "It was recorded without root, so the kernel is hidden.");
}

/* A trace loses nothing and costs the guest nothing. What it may lack is a stack or a name. */
static void describe_trace(struct sonde_trust *trust, const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = trust->facts;
    const struct sonde_stack_quality *quality = &trust->quality;
    double broken = sonde_share(quality->broken, quality->stacks);
    double cut = sonde_share(quality->cut, quality->stacks);
    double unnamed = sonde_share(quality->unresolved_leaf, quality->stacks);
    ADD_SENTENCE(trust->summary,
                 "A trace of %s instructions on %u %s CPU%s, counted and not sampled.",
                 sonde_count_figure(facts->run_ns).text, facts->cpu_count, facts->architecture,
                 sonde_plural(facts->cpu_count));
    ADD_SENTENCE(trust->summary,
                 "Instructions in broken stacks: %s; in cut ones: %s; in unnamed code: %s.",
                 sonde_count_figure(quality->broken).text, sonde_count_figure(quality->cut).text,
                 sonde_count_figure(quality->unresolved_leaf).text);
    if (facts->mended_stacks)
        ADD_SENTENCE(trust->summary, "Stacks that were guessed wrong until their next return: %s.",
                     sonde_count_figure(facts->mended_stacks).text);
    if (sonde_profile_filter(profile))
        ADD_SENTENCE(trust->summary, "Only what passes the filter is counted.");
    if (broken >= NOTABLE_SHARE)
        ADD_SENTENCE(trust->doubts,
                     "%s of the instructions are in stacks whose beginning was not seen, so "
                     "callers get too little.",
                     sonde_share_figure(broken).text);
    if (cut >= NOTABLE_SHARE)
        ADD_SENTENCE(trust->doubts,
                     "%s of the instructions are in stacks that were cut, at a depth of %u or at "
                     "--max-stacks, so callers get too little.",
                     sonde_share_figure(cut).text, facts->depth);
    if (unnamed >= MOST_FIRMWARE_SHARE)
        ADD_SENTENCE(trust->doubts,
                     "%s of the instructions are in code with no name. If that is not firmware, "
                     "trace again with its file under --elf.",
                     sonde_share_figure(unnamed).text);
}

struct sonde_trust sonde_assess_trust(struct sonde_profile *profile, uint64_t types)
{
    struct sonde_trust trust = {.facts = sonde_profile_facts(profile)};
    for (enum sonde_type type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (!(types & SONDE_TYPE_BIT(type)))
            continue;
        const struct sonde_stack_quality *quality = sonde_profile_stack_quality(profile, type);
        trust.quality.stacks += quality->stacks;
        trust.quality.cut += quality->cut;
        trust.quality.broken += quality->broken;
        trust.quality.unresolved += quality->unresolved;
        trust.quality.unresolved_leaf += quality->unresolved_leaf;
        trust.events += trust.facts->events[type];
        trust.lost += trust.facts->lost[type];
    }
    struct sonde_weight weight = sonde_weight_of_types(profile, types);
    if (sonde_is_trace(trust.facts) && types & SONDE_SET_OF_COUNTS) {
        describe_trace(&trust, profile);
        doubt_completeness(&trust, profile);
        return trust;
    }
    describe_events(&trust, &weight);
    describe_clock(&trust, profile);
    describe_quality(&trust, profile);
    doubt_completeness(&trust, profile);
    doubt_run_time(&trust, profile);
    doubt_stacks(&trust, profile);
    doubt_names(&trust, profile);
    if (weight.is_sampled) {
        doubt_samples(&trust);
        doubt_overhead(&trust);
    } else if (!(types & ~sonde_weights[SONDE_WEIGHT_LIVE].types)) {
        doubt_frees(&trust, types, SONDE_TYPE_MALLOC, SONDE_TYPE_FREE);
        doubt_frees(&trust, types, SONDE_TYPE_KMALLOC, SONDE_TYPE_KFREE);
    }
    return trust;
}

static void put_sentences(struct sonde_output *output, const char *key, char *const *sentences,
                          size_t count)
{
    sonde_put_format(output, ",\"%s\":[", key);
    for (size_t i = 0; i < count; i++) {
        sonde_put(output, i ? "," : "");
        sonde_put_json(output, sentences[i]);
    }
    sonde_put_char(output, ']');
}

void sonde_trust_write_json(const struct sonde_trust *trust, struct sonde_output *output)
{
    const struct sonde_facts *facts = trust->facts;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"duration_ns", facts->end_ns - facts->start_ns},
        {"samples", facts->events[SONDE_TYPE_SAMPLE]},
        {"events", trust->events},
        {"lost", trust->lost},
        {"stacks", trust->quality.stacks},
        {"cut", trust->quality.cut},
        {"broken", trust->quality.broken},
        {"unresolved", trust->quality.unresolved},
    };
    sonde_put_format(output, "{\"clock\":\"%s\"", sonde_clock_names[facts->time_base]);
    for (size_t i = 0; i < SONDE_COUNT(numbers); i++)
        sonde_put_format(output, ",\"%s\":%" PRIu64, numbers[i].key, numbers[i].value);
    put_sentences(output, "summary", trust->summary.items, trust->summary.count);
    put_sentences(output, "doubts", trust->doubts.items, trust->doubts.count);
    sonde_put_char(output, '}');
}

void sonde_trust_free(struct sonde_trust *trust)
{
    for (size_t i = 0; i < trust->summary.count; i++)
        free(trust->summary.items[i]);
    for (size_t i = 0; i < trust->doubts.count; i++)
        free(trust->doubts.items[i]);
    free(trust->summary.items);
    free(trust->doubts.items);
}
