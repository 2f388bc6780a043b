/* Learns what answers at a socket, and reads a machine's memory through a gdb server. */
#include "machine/board/target.h"

#include "machine/foreign/qmp.h"
#include "machine/system.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    GREETING_WAIT_MS = 300,
    SEGMENT_IS_WRITABLE = 0x2,
    PIECE_SIZE = 64 * 1024,
    HOLE_SIZE = 1024 /* that is passed over where the server refuses an address */
};

bool target_is_address(const char *name)
{
    struct stat status;
    if (stat(name, &status) == 0)
        return S_ISSOCK(status.st_mode);
    const char *colon = strrchr(name, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] && !strchr(name, '/');
}

/* Nothing else is read unasked, since reading a device's registers can change them. */
static bool is_data(const struct sonde_elf_segment *segment)
{
    return segment->type == SONDE_SEGMENT_LOAD && segment->flags & SEGMENT_IS_WRITABLE;
}

static bool choose_ranges(struct target *target, struct sonde_error *error)
{
    struct sonde_elf elf;
    if (target->ranges.count > 0)
        return true;
    if (!target->kernel_path)
        return sonde_fail(error, "it cannot tell where the recording lies; name the kernel with "
                                 "--elf, or the memory with --range ADDRESS+SIZE");
    if (!sonde_elf_open(&elf, target->kernel_path, error))
        return false;
    for (size_t i = 0; i < elf.segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf.segments[i];
        if (is_data(segment))
            SONDE_APPEND(target->ranges,
                         (struct memory_range){segment->address, segment->memory_size});
    }
    sonde_elf_close(&elf);
    return true;
}

/* Returns how many bytes could not be read. */
static uint64_t read_range(struct gdb *gdb, struct memory_range range, struct capture *capture)
{
    uint64_t unreadable_bytes = 0;
    struct sonde_buffer piece = {0};
    while (range.size > 0 && !gdb->is_lost && !host_signal()) {
        uint64_t size = SONDE_MIN(range.size, PIECE_SIZE);
        piece.count = 0;
        gdb_read_memory(gdb, range.start, size, &piece);
        capture_stream(capture, piece.items, piece.count);
        if (piece.count < size) {
            uint64_t hole = HOLE_SIZE - (range.start + piece.count) % HOLE_SIZE;
            size = SONDE_MIN(size, piece.count + hole);
            unreadable_bytes += size - piece.count;
            capture_end_stream(capture);
        }
        range.start += size;
        range.size -= size;
    }
    capture_end_stream(capture);
    sonde_buffer_free(&piece);
    return unreadable_bytes;
}

bool target_search_data(struct gdb *gdb, const struct sonde_elf *kernel, struct capture *capture)
{
    uint64_t unreadable_bytes = 0;
    for (const struct sonde_elf_segment *segment = kernel->segments;
         segment < kernel->segments + kernel->segment_count; segment++)
        if (is_data(segment))
            unreadable_bytes += read_range(
                gdb, (struct memory_range){segment->address, segment->memory_size}, capture);
    return unreadable_bytes == 0 && !gdb->is_lost;
}

/* Some servers reset the board for each client, so one connection serves every search. */
static bool search_through_gdb(struct target *target, struct capture *capture,
                               struct sonde_error *error)
{
    struct gdb *gdb = &target->gdb;
    if (gdb->has_answered)
        gdb_interrupt(gdb);
    else if (!gdb_greet(gdb, error))
        return false;
    bool has_ranges = choose_ranges(target, error);
    target->unreadable_bytes = 0;
    for (size_t i = 0; i < target->ranges.count; i++)
        target->unreadable_bytes += read_range(gdb, target->ranges.items[i], capture);
    if (gdb->is_lost)
        return sonde_fail(error, "it has stopped answering, or the line is too noisy");
    if (has_ranges && target->is_searched_again)
        gdb_resume(gdb);
    else
        gdb_detach(gdb);
    return has_ranges && (!host_signal() || sonde_fail(error, "interrupted"));
}

static bool search_through_qmp(int socket, struct capture *capture, struct sonde_error *error)
{
    struct qmp qmp;
    bool searched = qmp_open(&qmp, socket, error) && qmp_search_memory(&qmp, capture, error);
    qmp_close(&qmp);
    return searched;
}

/* QMP greets its client, and a gdb server waits to be asked. */
static bool greets_as_qmp(int socket)
{
    char first = 0;
    return host_is_readable(socket, GREETING_WAIT_MS) && recv(socket, &first, 1, MSG_PEEK) == 1 &&
           first == '{';
}

bool target_search(struct target *target, struct capture *capture, struct sonde_error *error)
{
    if (!target->speaks_gdb) {
        int socket = host_connect(target->address, error);
        if (socket < 0)
            return false;
        if (target->speaks_qmp || greets_as_qmp(socket)) {
            target->speaks_qmp = true;
            return search_through_qmp(socket, capture, error) ||
                   sonde_fail_within(error, "QEMU at %s", target->address);
        }
        target->speaks_gdb = true;
        target->gdb.socket = socket;
    }
    /* Ctrl-C must not leave the board stopped. */
    host_note_signals();
    bool searched = search_through_gdb(target, capture, error);
    int signal = host_signal();
    host_restore_signals();
    if (signal)
        raise(signal);
    /* A busy QEMU may have been slow to greet. */
    if (target->gdb.is_qmp) {
        target_close(target);
        *target = (struct target){.address = target->address, .speaks_qmp = true};
        return target_search(target, capture, error);
    }
    return searched || sonde_fail_within(error, "the gdb server at %s", target->address);
}

void target_close(struct target *target)
{
    if (target->speaks_gdb)
        gdb_close(&target->gdb);
    free(target->ranges.items);
}
