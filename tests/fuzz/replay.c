/* Gives each file that is named to a fuzz target, once and without libFuzzer. */
#include "target.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file || fseek(file, 0, SEEK_END) != 0) {
            perror(argv[i]);
            return 1;
        }
        /* Exactly its size, so that the sanitizer sees a read beyond it. */
        size_t size = ftell(file);
        uint8_t *bytes = malloc(size ? size : 1);
        rewind(file);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, size, file));
        free(bytes);
        fclose(file);
    }
    return 0;
}
