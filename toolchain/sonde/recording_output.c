/* Names a recording, and tells the user what it holds. */
#include "sonde/recording_output.h"

#include "analysis/figures.h"
#include "base/text.h"
#include "machine/foreign/gdb.h"
#include "machine/outcome.h"
#include "model/crash.h"
#include "sonde/command.h"
#include "sonde/file_names.h"
#include "sonde/report/report.h"
#include "symbols/cache.h"
#include "symbols/elf.h"
#include "symbols/finder.h"
#include "symbols/given.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static char *name_for(const char *subject)
{
    const char *name = sonde_base_name(subject);
    size_t length = strstr(name, "@0x") ? (size_t)(strstr(name, "@0x") - name) : strlen(name);
    if (length > strlen(".elf") &&
        strncmp(name + length - strlen(".elf"), ".elf", strlen(".elf")) == 0)
        length -= strlen(".elf");
    return sonde_format("%.*s.sonde", (int)length, name);
}

bool open_capture(struct capture *capture, const char *path, const char *subject,
                  struct sonde_error *error)
{
    char *name = name_for(subject);
    bool opened = capture_open(capture, path ? path : name, error) &&
                  (!is_same_file(capture->path, subject) ||
                   sonde_fail(error, "the recording would overwrite %s", subject));
    free(name);
    return opened;
}

static bool label_with(struct capture *capture, const char *kernel_path, struct sonde_error *error)
{
    struct sonde_elf elf;
    char identity[SONDE_BUILD_ID_TEXT_SIZE];
    if (sonde_elf_open(&elf, kernel_path, NULL)) {
        sonde_elf_identity(&elf, identity);
        sonde_elf_close(&elf);
        if (!sonde_cache_store(kernel_path, error))
            print_warning("%s", error->message);
    } else if (!sonde_cache_store_listing(kernel_path, identity, error)) {
        return false;
    }
    if (strlen(identity) / 2 <= SONDE_MAX_BUILD_ID)
        gdb_parse_hex(identity, &capture->kernel_id);
    return true;
}

bool label_capture(struct capture *capture, const char *kernel, struct sonde_error *error)
{
    struct sonde_given_files files = {0};
    bool is_labelled = sonde_expand_given(&kernel, 1, &files, error) &&
                       (files.count == 0 || label_with(capture, files.items[0].path, error));
    sonde_given_files_free(&files);
    return is_labelled;
}

static void put_count(struct sonde_output *line, uint64_t count, const char *thing)
{
    sonde_put_format(line, "%" PRIu64 " %s%s", count, thing, sonde_plural(count));
}

static void put_losses(struct sonde_output *line, const struct sonde_facts *facts)
{
    sonde_put_format(line, ", %" PRIu64 " lost", facts->total_lost);
    const char *separator = " (";
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (facts->lost[type] == 0)
            continue;
        sonde_put_format(line, "%s%s %" PRIu64, separator, sonde_type_names[type],
                         facts->lost[type]);
        separator = ", ";
    }
    if (separator[0] == ',')
        sonde_put_char(line, ')');
}

static void print_summary(const struct capture *capture, const struct sonde_facts *facts)
{
    struct sonde_output line;
    struct stat status;
    bool is_file = stat(capture->path, &status) == 0 && S_ISREG(status.st_mode);
    sonde_output_to_memory(&line);
    if (facts->events[SONDE_COUNTED_STACK]) {
        sonde_put_format(&line, "%s instructions in ", sonde_count_figure(facts->run_ns).text);
        sonde_put_format(&line, "%s stacks",
                         sonde_count_figure(facts->events[SONDE_COUNTED_STACK]).text);
    } else {
        put_count(&line, facts->events[SONDE_TYPE_SAMPLE], "sample");
        sonde_put(&line, ", ");
        put_count(&line, facts->total_events - facts->events[SONDE_TYPE_SAMPLE], "other event");
        put_losses(&line, facts);
    }
    print_note("wrote %s (%s bytes): %s", capture->path,
               sonde_count_figure(is_file ? (uint64_t)status.st_size : capture->size).text,
               sonde_buffer_text(&line.buffer));
    sonde_output_discard(&line);
    if (capture->damaged_lines > 0)
        print_warning("%" PRIu64 " of the log's lines were damaged", capture->damaged_lines);
    if (facts->recording_count > 1)
        print_note("that is the last of its %u recordings; `--recording N` reads another",
                   facts->recording_count);
}

static void print_crash(struct sonde_profile *profile)
{
    struct sonde_output output;
    char *ending = sonde_describe_ending(sonde_profile_facts(profile));
    print_note("%s", ending);
    free(ending);
    sonde_output_to_descriptor(&output, STDERR_FILENO);
    put_crash(&output, profile, true);
    sonde_put_char(&output, '\n');
    sonde_output_close(&output, NULL);
}

static bool finish(struct capture *capture, bool has_crashed)
{
    struct sonde_error error;
    struct sonde_profile *profile =
        capture_read(capture, has_crashed ? &capture->names : NULL, &error);
    if (profile && has_crashed)
        print_crash(profile);
    bool saved = profile && (!capture->path || capture_save(capture, profile, &error));
    if (!saved)
        print_failure(&error);
    else if (capture->path)
        print_summary(capture, sonde_profile_facts(profile));
    if (profile)
        sonde_profile_close(profile);
    return saved && !capture->has_failed;
}

bool finish_capture(struct capture *capture)
{
    return finish(capture, false);
}

int finish_run(struct capture *capture, const struct outcome *outcome,
               const struct last_stacks *stacks)
{
    bool has_gone_wrong = outcome->ending == SONDE_ENDING_TIMEOUT ||
                          (outcome->status != 0 && outcome->ending != SONDE_ENDING_INTERRUPTED);
    ending_write(capture, outcome, stacks);
    return finish(capture, stacks && (outcome->ending >= SONDE_ENDING_PANIC ||
                                      (has_gone_wrong && stacks->count > 0)))
               ? outcome->status
               : STATUS_SONDE_FAILED;
}

int print_run_failure(const struct sonde_error *error)
{
    print_failure(error);
    return STATUS_SONDE_FAILED;
}
