/*
 * Plays a file into a pseudo-terminal, as a board's UART, for a command that reads it at ./tty.
 * It begins when the command has set the speed, which it prints. What is typed goes to ./typed.
 * usage: mock_uart FILE RARITY SEED stays|unplugs COMMAND...
 */
#define _DEFAULT_SOURCE
#include "base/file.h"
#include "noise.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static bool has_ended(pid_t child, int *status)
{
    host_sleep_ns(10 * NS_PER_MS);
    return waitpid(child, status, WNOHANG) == child;
}

static void play(int board, const struct sonde_file *file, struct noise *noise)
{
    for (size_t i = 0; i < file->size; i++) {
        uint8_t byte = file->bytes[i];
        if (pass_through_noise(noise, &byte))
            sonde_write_all(board, &byte, 1);
    }
}

static void note_typed(int board)
{
    char typed[256];
    ssize_t size = host_is_readable(board, 0) ? read(board, typed, sizeof typed) : 0;
    FILE *file = fopen("typed", "w");
    if (file) {
        fwrite(typed, 1, (size_t)SONDE_MAX(size, 0), file);
        fclose(file);
    }
}

int main(int argc, char **argv)
{
    struct sonde_file file;
    int board = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), status = 0, unread = 1;
    unlink("tty");
    if (argc < 6 || board < 0 || !sonde_file_map(&file, argv[1], NULL) || grantpt(board) != 0 ||
        unlockpt(board) != 0 || symlink(ptsname(board), "tty") != 0)
        return 2;
    int tty = open("tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct noise noise = {strtoull(argv[3], NULL, 0) << 32, strtoull(argv[2], NULL, 0), 100, 0};
    pid_t child = fork();
    if (child == 0)
        return execvp(argv[5], argv + 5);

    struct termios settings;
    while (tcgetattr(tty, &settings) == 0 && settings.c_lflag & ICANON)
        if (has_ended(child, &status))
            return WEXITSTATUS(status);
    speed_t speed = cfgetispeed(&settings);
    fprintf(stderr, "speed %s\n", speed == B115200 ? "115200" : speed == B9600 ? "9600" : "other");
    play(board, &file, &noise);
    for (int calm = 0; calm < 10; calm = unread ? 0 : calm + 1)
        if (has_ended(child, &status) || ioctl(tty, FIONREAD, &unread) != 0)
            return WEXITSTATUS(status);
    note_typed(board);
    if (strcmp(argv[4], "unplugs") == 0)
        close(board);
    return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : 2;
}
