/* profile: turns recordings on and off, and collects them into files. */
#include "profile.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <profiling.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Large, so that draining costs few syscalls. Only the pages in use take memory. */
static _Alignas(uint64_t) uint8_t chunks[4 * SONDE_MAX_CHUNK_SIZE];

static void enable(pid_t target)
{
    const uint64_t kernel_heap = SONDE_MASK(SONDE_KMALLOC) | SONDE_MASK(SONDE_KFREE);
    if (profiling_start(target, &request.options) < 0)
        fail_call("enable", target);
    select_providers(target);
    if (!set_probes(target)) {
        profiling_disable(target);
        _exit(failure_status());
    }
    watch_allocators(target);
    if (request.options.event_mask & kernel_heap && geteuid() != 0 && !request.quiet)
        warnx("only root gets the kernel heap's events");
}

static void disable(pid_t target)
{
    if (profiling_disable(target) < 0)
        fail_call("disable", target);
}

static void say(const char *line)
{
    if (!request.quiet)
        puts(line);
    fflush(stdout);
}

static void announce_wait(void)
{
    say("Profiling enabled, waiting for user input to disable...");
}

static void announce_disabled(void)
{
    say("Profiling disabled.");
}

static struct totals kernel_totals(pid_t target)
{
    struct sonde_status status = {.size = sizeof status};
    if (profiling_status(target, &status) < 0)
        fail_call("finish", target);
    return (struct totals){status.events - status.dropped, status.dropped};
}

/* Moves chunks to the output until the recording is off and empty. */
static bool drain(pid_t target, struct output *output)
{
    for (;;) {
        long size = profiling_read(target, chunks, sizeof chunks, 0);
        if (size >= 0 && !collect_branches(target, output))
            return false;
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR) {
            warn("cannot read the recording");
            return false;
        }
        if (size > 0 && !add_chunks(output, chunks, size))
            return false;
    }
}

/* Enables a recording that this process will collect. It ends with the child at the latest. */
static struct output begin(pid_t target, const struct child *child)
{
    request.options.flags |= SONDE_HELD;
    enable(target);
    map_branches(target);
    end_recording_on_signals(child, target);
    return request.output_path ? open_output(request.output_path)
                               : open_default_output(request.command[0], child->pid);
}

static bool collect(pid_t target, struct output *output)
{
    bool written = drain(target, output);
    profiling_disable(target); /* it is still on only after a failure */
    written = written && finish_output(output, kernel_totals(target));
    profiling_free_buffer(target);
    return written;
}

static int record_command(const char *program)
{
    struct child child = start_command(program, request.command);
    pid_t target = request.pid ? request.pid : child.pid;
    if (target == child.pid)
        request.options.flags |= SONDE_ON_EXEC;
    struct output output = begin(target, &child);
    open_gate(&child);
    bool written = collect(target, &output);
    int status = wait_for_child(&child);
    return written ? status : failure_status();
}

static int record_until_input(void)
{
    struct child watcher = start_input_watcher();
    struct output output = begin(request.pid, &watcher);
    announce_wait();
    open_gate(&watcher);
    bool written = collect(request.pid, &output);
    dismiss_child(&watcher);
    announce_disabled();
    return written ? 0 : failure_status();
}

/* Copies the buffer of a recording that is off, and leaves it in the kernel. */
static int save_dump(pid_t target)
{
    char path[64] = "/sys/kernel/profile.sonde";
    if (target != WHOLE_SYSTEM)
        snprintf(path, sizeof path, "/proc/%d/perf_events.sonde", target);
    int dump = open(path, O_RDONLY);
    if (dump < 0)
        fail("cannot read %s: %s", path, strerror(errno));

    struct output output = open_output(request.output_path);
    ssize_t size;
    while ((size = read(dump, chunks, sizeof chunks)) > 0)
        if (!add_chunks(&output, chunks, size))
            return failure_status();
    if (size < 0)
        fail("cannot read %s: %s", path, strerror(errno));
    close(dump);
    return finish_output(&output, kernel_totals(target)) ? 0 : failure_status();
}

static int act_on(pid_t target)
{
    if (request.actions & (ENABLE | WAIT))
        enable(target);
    if (request.actions == WAIT) {
        announce_wait();
        wait_for_input();
    }
    if (request.actions & (DISABLE | WAIT)) {
        disable(target);
        announce_disabled();
    }
    if (request.actions == FREE && profiling_free_buffer(target) < 0)
        fail_call("free", target);
    return request.output_path ? save_dump(target) : 0;
}

int main(int argc, char **argv)
{
    (void)argc;
    read_command_line(argv);
    const char *program = request.command ? find_program(request.command[0]) : NULL;
    prepare_branches(program, request.pid);
    find_probes(program, request.pid);
    find_allocators(program, request.pid);
    if (request.command)
        return record_command(program);
    if (request.actions == WAIT && request.output_path)
        return record_until_input();
    return act_on(request.pid);
}
