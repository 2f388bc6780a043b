/* Describes the two boards. */
#include "machine/guest/board.h"

#include "base/memory.h"
#include "machine/installation.h"

#include <unistd.h>

/* Without ioeventfd a write to the link ends within the instruction that starts it. */
// clang-format off
static const char *const x86_64_command[] = {
    "qemu-system-x86_64",
    "-machine", "q35,sata=off",
    "-cpu", "max",
    "-bios", "qboot.rom",
    "-global", "hpet.msi=on",
    "-global", "hpet.timers=8",
    "-device", "virtio-serial-pci,max_ports=1,ioeventfd=off,disable-modern=on,vectors=0",
    NULL,
};

static const char *const riscv64_command[] = {
    "qemu-system-riscv64",
    "-machine", "virt",
    "-cpu", "rv64,sscofpmf=true",
    "-global", "virtio-mmio.ioeventfd=off",
    "-device", "virtio-serial-device,max_ports=1",
    NULL,
};
// clang-format on

const char *const board_names[] = {"x86_64", "riscv64", NULL};
const struct board boards[] = {
    {"x86_64", "x86_64-linux-gnu", x86_64_command, NULL},
    {"riscv64", "riscv64-linux-gnu", riscv64_command, "Boot HART MEDELEG"},
};

char *board_find_image(const struct board *board, const char *sonde, struct sonde_error *error)
{
    char *prefix = installation_prefix(sonde, error);
    if (!prefix)
        return NULL;
    char *image = sonde_format("%s/share/sonde/%s", prefix, board->name);
    char *kernel = sonde_format("%s/kernel.elf", image);
    if (access(kernel, R_OK) != 0) {
        sonde_fail(error, "the %s guest is missing: there is no %s; `make ARCH=%s guest` builds it",
                   board->name, kernel, board->name);
        free(image);
        image = NULL;
    }
    free(kernel);
    free(prefix);
    return image;
}
