/* chmod OCTAL_MODE FILE...: sets who may use files. */
#include "number.h"
#include <sys/stat.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: chmod OCTAL_MODE FILE...");
    int mode = number_argument(argv[1], 8, 0, "an octal mode"), status = 0;
    for (int i = 2; i < argc; i++) {
        if (chmod(argv[i], mode) < 0) {
            warn("%s", argv[i]);
            status = 1;
        }
    }
    return status;
}
