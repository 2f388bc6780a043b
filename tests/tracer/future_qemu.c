/* Stands for a QEMU whose plugin interface is newer than any that sonde knows. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct info {
    const char *target;
    int oldest_interface, interface, is_system, cpus, most_cpus;
};

int main(int count, char **arguments)
{
    for (int i = 1; i + 1 < count; i++) {
        if (strcmp(arguments[i], "-plugin") != 0)
            continue;
        char *option = strrchr(arguments[i + 1], ',');
        *option++ = '\0';
        void *plugin = dlopen(strchr(arguments[i + 1], '=') + 1, RTLD_LAZY);
        int (*install)(uint64_t, const struct info *, int, char **) =
            (int (*)(uint64_t, const struct info *, int, char **))dlsym(plugin,
                                                                        "qemu_plugin_install");
        return install(1, &(struct info){"riscv64", 7, 40, 1, 1, 1}, 1, &option);
    }
    puts("QEMU emulator version 99.0.0");
    return 0;
}
