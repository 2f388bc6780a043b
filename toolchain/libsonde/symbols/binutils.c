/* Runs the binutils for an object's CPU. They get their input as an open file, never by a path or
 * name from a recording, which they could take for an option or a file of options. */
#include "base/program.h"
#include "symbols/internal.h"

#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 120
};

/* The prefixes of cross binutils, most likely first. */
static const char *const *prefixes_for(uint16_t machine)
{
    static const char *const x86[] = {
        "x86_64-linux-gnu-", "x86_64-elf-", "i686-linux-gnu-", "i686-elf-", "i386-elf-", "", NULL};
    static const char *const riscv[] = {"riscv64-linux-gnu-",
                                        "riscv64-unknown-elf-",
                                        "riscv64-elf-",
                                        "riscv64-unknown-linux-gnu-",
                                        "riscv32-unknown-elf-",
                                        "riscv-none-elf-",
                                        "",
                                        NULL};
    static const char *const aarch64[] = {"aarch64-linux-gnu-", "aarch64-none-elf-", "aarch64-elf-",
                                          "", NULL};
    static const char *const arm[] = {"arm-none-eabi-", "arm-linux-gnueabihf-",
                                      "arm-linux-gnueabi-", "", NULL};
    return machine == SONDE_ELF_RISCV     ? riscv
           : machine == SONDE_ELF_AARCH64 ? aarch64
           : machine == SONDE_ELF_ARM     ? arm
                                          : x86;
}

/* Without any, the plain name makes the error message. */
static char *find_tool(const struct sonde_object *object, const char *tool)
{
    char *path = NULL;
    for (const char *const *prefix = prefixes_for(object->elf.machine); *prefix && !path;
         prefix++) {
        char *name = sonde_format("%s%s", *prefix, tool);
        path = sonde_find_program(name);
        free(name);
    }
    return path ? path : sonde_format("%s", tool);
}

int sonde_scratch_copy(const void *bytes, size_t size, struct sonde_error *error)
{
    int copy = sonde_open_scratch(error);
    if (copy < 0 || sonde_write_all(copy, bytes, size))
        return copy;
    sonde_fail_errno(error, "cannot write a temporary file");
    close(copy);
    return -1;
}

bool sonde_run_binutils(const struct sonde_object *object, const char **arguments, int input,
                        struct sonde_buffer *output, struct sonde_error *error)
{
    char *tool = find_tool(object, arguments[0]);
    arguments[0] = tool;
    lseek(input, 0, SEEK_SET);
    struct sonde_program program = {
        .arguments = arguments,
        .input_file = &input,
        .output = output,
        .timeout_seconds = TIMEOUT_SECONDS,
    };
    bool succeeded = sonde_run_program(&program, error);
    free(tool);
    return succeeded;
}

char *sonde_cut_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    *rest += strcspn(line, "\n");
    if (**rest)
        *(*rest)++ = '\0';
    return line;
}
