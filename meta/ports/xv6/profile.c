#include "kernel/types.h"
#include "kernel/sonde.h"
#include "user/user.h"

/* Records itself, asleep, and with that its child and the child's children. */
int main(int argc, char **argv) {
    struct sonde_options options = {sizeof options, SONDE_HELD, SONDE_MASK(SONDE_SAMPLE)};
    if (argc < 3 || strcmp(argv[1], "-c") != 0 || profile(SONDE_CALL_START, getpid(), &options)) {
        printf("usage: profile -c PROGRAM [ARGUMENT]...\n");
    } else if (fork() == 0) {
        exec(argv[2], argv + 2);
        printf("profile: cannot run the program\n");
    } else if (wait(0) > 0 && profile(SONDE_CALL_DISABLE, getpid()) == 0) {
        exit(profile(0, getpid()) != 0);
    }
    exit(1);
}
