/* sonde extract: finds recordings in a guest's memory. */
#include "base/file.h"
#include "machine/system.h"
#include "sonde/file_names.h"
#include "sonde/recording_output.h"
#include "sonde/target_options.h"

#include <unistd.h>

#define LARGEST_EXPANDED_IMAGE (UINT64_C(16) << 30)

static const char *output_path, *kernel_path;

static bool search_standard_input(struct capture *capture, struct sonde_error *error)
{
    uint8_t bytes[HOST_READ_SIZE];
    ssize_t size;
    while ((size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0)
        capture_stream(capture, bytes, size);
    bool is_read = size == 0 || sonde_fail_errno(error, "cannot read standard input");
    capture_end_stream(capture);
    return is_read;
}

/* An ELF core holds each range of RAM in one piece, so it is searched like a raw image. */
static bool search_file(const char *path, struct capture *capture, struct sonde_error *error)
{
    struct sonde_file image;
    if (!sonde_file_map_expanded(&image, path, LARGEST_EXPANDED_IMAGE, error))
        return false;
    capture_search(capture, image.bytes, image.size, 0);
    if (capture->chunk_count == 0)
        capture_log(capture, image.bytes, image.size);
    sonde_file_unmap(&image);
    return true;
}

static bool search(const char *source, struct capture *capture, struct sonde_error *error)
{
    bool searched = chosen_target.address      ? search_chosen_target(capture, error)
                    : strcmp(source, "-") == 0 ? search_standard_input(capture, error)
                                               : search_file(source, capture, error);
    if (searched && capture->has_failed)
        return sonde_fail(error, "%s", capture->failure.message);
    return searched &&
           (capture->chunk_count > 0 ||
            sonde_fail(error, "there is no recording in %s; was profiling on?%s", source,
                       chosen_target.speaks_gdb ? " If its buffer lies elsewhere, give --range"
                                                : ""));
}

static int run(char **operands)
{
    const char *source = choose_source(operands[0], "a memory image");
    chosen_target.kernel_path = kernel_path;
    if (!source || refuses_to_replace(output_path, kernel_path) ||
        refuses_the_terminal(output_path, "a recording"))
        return EXIT_USAGE;
    struct capture capture;
    struct sonde_error error;
    bool is_found =
        open_capture(&capture, output_path,
                     chosen_target.address || !strcmp(source, "-") ? "guest" : source, &error) &&
        (!kernel_path || label_capture(&capture, kernel_path, &error)) &&
        search(source, &capture, &error);
    int status = !is_found                  ? print_failure(&error)
                 : finish_capture(&capture) ? EXIT_DONE
                                            : EXIT_FAILED;
    capture_close(&capture);
    target_close(&chosen_target);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"output", 'o', "FILE", "JSON if it ends in .json or .profile (default SOURCE.sonde)",
         option_text, &output_path, NULL},
        {"elf", 0, "FILE", "the kernel, so that the recording reads without naming it again",
         option_text, &kernel_path, NULL},
        {0},
    },
};

const struct command command_extract = {
    .name = "extract",
    .summary = "take recordings out of a dead or hung kernel's memory",
    .usage = "[OPTION]... IMAGE\n"
             "[OPTION]... --qmp SOCKET\n"
             "[OPTION]... --gdb SOCKET --elf KERNEL",
    .description =
        "Searches a raw image of RAM, an ELF core from QEMU's dump-guest-memory, or the memory of "
        "a running or hung QEMU, and saves every recording that it finds. The guest takes no "
        "part; a running one is paused for the search and then goes on.\n"
        "Through a gdb server, such as a debug probe's, it reads the kernel's data, or what "
        "--range names.\n"
        "Chunks that were still being written have no checksum, and are marked as unverified.",
    .groups = OPTION_GROUPS(&options, &target_options),
    .examples =
        (const struct example[]){
            {"sonde extract ram.bin -o crash.sonde", "Saves what was in the kernel's buffers."},
            {"sonde extract --qmp qmp.sock --elf kernel.elf -o hang.sonde",
             "The same from a QEMU that has -qmp unix:qmp.sock,server,nowait."},
            {"sonde extract --gdb :3333 --elf firmware.elf",
             "The same from a board, through OpenOCD."},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
