/* --files: file operations by path. */
#include "sonde/report/report.h"

struct file_use {
    const char *path;
    uint64_t operations, opens, errors, time_ns;
    uint64_t reads, bytes_read, writes, bytes_written;
};

static void add_operation(struct file_use *file, const struct sonde_event *event)
{
    const char *operation = event->filesystem.operation;
    int64_t result = event->filesystem.result;
    uint64_t bytes = result > 0 ? (uint64_t)result : 0;
    file->path = event->filesystem.path;
    file->operations++;
    file->errors += result < 0;
    file->time_ns += event->duration_ns;
    if (strcmp(operation, "open") == 0) {
        file->opens++;
    } else if (strstr(operation, "read")) {
        file->reads++;
        file->bytes_read += bytes;
    } else if (strstr(operation, "write")) {
        file->writes++;
        file->bytes_written += bytes;
    }
}

static int compare_files(const void *first, const void *second)
{
    const struct file_use *a = first, *b = second;
    return a->time_ns != b->time_ns ? SONDE_COMPARE(b->time_ns, a->time_ns)
                                    : strcmp(a->path, b->path);
}

static void add_file(struct sheet *sheet, const struct file_use *file)
{
    cell_time(sheet, "total_ns", "Time", file->time_ns);
    cell_count(sheet, "count", NULL, file->operations);
    cell_count(sheet, "opens", "Opens", file->opens);
    cell_is_optional(sheet);
    cell_count(sheet, "reads", "Reads", file->reads);
    cell_count(sheet, "bytes_read", "Bytes", file->bytes_read);
    cell_count(sheet, "writes", "Writes", file->writes);
    cell_count(sheet, "bytes_written", "Bytes", file->bytes_written);
    cell_count(sheet, "errors", "Errors", file->errors);
    cell_style(sheet, file->errors ? STYLE_WARNING : STYLE_QUIET);
    cell_text(sheet, "path", "Path", *file->path ? file->path : "[no path]");
    cell_keeps_its_end(sheet);
}

void show_files(const struct report *report)
{
    SONDE_ARRAY(struct file_use) files = {0};
    struct sonde_interner paths = {0};
    sonde_profile_rewind(report->profile, SONDE_TYPE_BIT(SONDE_TYPE_FILESYSTEM));
    for (const struct sonde_event *event; (event = sonde_profile_next(report->profile));) {
        const char *path = event->filesystem.path;
        uint32_t place = sonde_intern(&paths, path, strlen(path));
        add_operation(SONDE_AT(files, place), event);
    }
    SONDE_SORT(files, compare_files);

    open_report(report, SONDE_TYPE_BIT(SONDE_TYPE_FILESYSTEM));
    table_begin(report->sheet, "files");
    for (size_t i = 0; i < files.count; i++) {
        if (table_row(report->sheet))
            add_file(report->sheet, &files.items[i]);
    }
    table_end(report->sheet);
    free(files.items);
    sonde_interner_free(&paths);
}
