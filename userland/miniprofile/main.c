/* miniprofile FILE PROGRAM [ARGUMENT]...: the least of `profile`, to retype for a tiny libc. */
#include <fcntl.h>
#include <profiling.h>
#include <sonde/calls.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char chunks[SONDE_MAX_CHUNK_SIZE];

static void require(int succeeded, const char *complaint)
{
    if (!succeeded) {
        printf("miniprofile: %s\n", complaint);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    struct sonde_options options = {
        .size = sizeof options,
        .flags = SONDE_HELD,
        .event_mask = SONDE_MASK(SONDE_SAMPLE),
        .mode = SONDE_STREAM,
    };
    int gate[2];
    require(argc >= 3, "usage: miniprofile FILE.sonde PROGRAM [ARGUMENT]...");
    int pid = pipe(gate) < 0 ? -1 : fork();
    require(pid >= 0, "cannot fork");
    if (pid == 0) {
        /* Wait until the parent has turned the recording on. */
        close(gate[1]);
        if (read(gate[0], chunks, 1) == 1)
            execv(argv[2], argv + 2);
        require(0, "cannot run the program");
    }

    int file = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
    require(file >= 0, "cannot create the file");
    require(profiling_start(pid, &options) == 0, "cannot start the recording");
    require(write(gate[1], "", 1) == 1, "cannot open the gate");
    long size;
    while ((size = profiling_read(pid, chunks, sizeof chunks, 0)) > 0)
        require(write(file, chunks, size) == size, "cannot write the file");
    require(size == 0, "cannot read the recording");
    wait(NULL);
    return 0;
}
