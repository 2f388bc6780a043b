/* Mapping ELF programs. Addresses are never randomised, so runs repeat. */
#include "process/exec.h"

#include <linux/elf.h>

#define PIE_BASE ALIGN_DOWN(USER_END / 3 * 2, 1UL << 30)

struct elf {
    struct file *file;
    Elf64_Ehdr header;
    uintptr_t low, high; /* what its segments span, before `bias` is added */
    uintptr_t bias;
};

/* Finds the next segment of a type, from *index on. */
static bool next_segment(const struct elf *elf, unsigned type, unsigned *index, Elf64_Phdr *segment)
{
    while (*index < elf->header.e_phnum) {
        uint64_t offset = elf->header.e_phoff + (*index)++ * sizeof *segment;
        if (inode_read_exactly(elf->file->inode, offset, segment, sizeof *segment) &&
            segment->p_type == type)
            return true;
    }
    return false;
}

static bool is_sound(const Elf64_Phdr *segment, uint64_t file_size)
{
    return segment->p_filesz <= segment->p_memsz && segment->p_memsz < USER_END &&
           segment->p_vaddr < USER_END && segment->p_filesz <= file_size &&
           (!segment->p_filesz || (segment->p_offset <= file_size - segment->p_filesz &&
                                   (segment->p_vaddr - segment->p_offset) % PAGE_SIZE == 0));
}

static int elf_open(struct elf *elf, struct file *file)
{
    *elf = (struct elf){.file = file, .low = USER_END};
    const Elf64_Ehdr *header = &elf->header;
    if (!inode_read_exactly(elf->file->inode, 0, &elf->header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != MACHINE_ELF || header->e_phentsize != sizeof(Elf64_Phdr) ||
        (header->e_type != ET_EXEC && header->e_type != ET_DYN))
        return -ENOEXEC;
    Elf64_Phdr segment;
    for (unsigned index = 0; next_segment(elf, PT_LOAD, &index, &segment);) {
        if (!is_sound(&segment, file->inode->size))
            return -ENOEXEC;
        elf->low = MIN(elf->low, ALIGN_DOWN(segment.p_vaddr, PAGE_SIZE));
        elf->high = MAX(elf->high, ALIGN_UP(segment.p_vaddr + segment.p_memsz, PAGE_SIZE));
    }
    return header->e_entry >= elf->low && header->e_entry < elf->high ? 0 : -ENOEXEC;
}

static int map_segment(const struct elf *elf, const Elf64_Phdr *segment,
                       struct address_space *space)
{
    uintptr_t start = elf->bias + segment->p_vaddr, data_end = start + segment->p_filesz;
    struct mapping data = {
        .start = ALIGN_DOWN(start, PAGE_SIZE),
        .end = ALIGN_UP(data_end, PAGE_SIZE),
        .protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                      (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment->p_flags & PF_X ? PROT_EXEC : 0),
        .file = elf->file,
        .offset = ALIGN_DOWN(segment->p_offset, PAGE_SIZE),
        .path = elf->file->path,
    };
    struct mapping zeros = {
        .start = segment->p_filesz ? data.end : data.start,
        .end = ALIGN_UP(start + segment->p_memsz, PAGE_SIZE),
        .protection = data.protection,
        .path = "",
    };
    if ((segment->p_filesz && space_map(space, &data)) ||
        (zeros.start < zeros.end && space_map(space, &zeros)))
        return -ENOMEM;

    /* The zeros begin within the last page of the file's data. */
    if (segment->p_filesz && segment->p_filesz < segment->p_memsz && data_end < data.end &&
        (data.protection & PROT_WRITE)) {
        void *tail = space_pointer(space, data_end, ACCESS_WRITE);
        if (!tail)
            return -ENOMEM;
        memset(tail, 0, data.end - data_end);
    }
    return 0;
}

/* A file that can go anywhere goes at `base`. */
static int map_segments(struct elf *elf, struct address_space *space, uintptr_t base)
{
    elf->bias = elf->header.e_type == ET_DYN ? base - elf->low : 0;
    if (!space_is_free(space, elf->bias + elf->low, elf->bias + elf->high))
        return -ENOEXEC;
    Elf64_Phdr segment;
    for (unsigned index = 0; next_segment(elf, PT_LOAD, &index, &segment);) {
        int error = map_segment(elf, &segment, space);
        if (error)
            return error;
    }
    return 0;
}

static int load_loader(const struct elf *program, const Elf64_Phdr *name, struct image *image)
{
    char path[NAME_MAX + 1] = "";
    if (name->p_filesz >= sizeof path ||
        !inode_read_exactly(program->file->inode, name->p_offset, path, name->p_filesz))
        return -ENOEXEC;
    struct file *file;
    int error = open_executable(path, &file);
    if (error)
        return error;
    struct elf loader;
    error = elf_open(&loader, file)
                ?: map_segments(&loader, image->space,
                                space_find_gap(image->space, loader.high - loader.low));
    image->loader_base = loader.bias;
    image->start = loader.bias + loader.header.e_entry;
    file_release(file);
    return error;
}

static uintptr_t address_of_headers(const struct elf *elf)
{
    Elf64_Phdr segment;
    for (unsigned index = 0; next_segment(elf, PT_LOAD, &index, &segment);) {
        if (elf->header.e_phoff - segment.p_offset < segment.p_filesz)
            return elf->bias + segment.p_vaddr + (elf->header.e_phoff - segment.p_offset);
    }
    return 0;
}

int elf_load(struct file *file, struct image *image)
{
    struct elf program;
    int error = elf_open(&program, file) ?: map_segments(&program, image->space, PIE_BASE);
    if (error)
        return error;
    image->start = image->entry = program.bias + program.header.e_entry;
    image->headers = address_of_headers(&program);
    image->header_count = program.header.e_phnum;
    image->space->heap_start = image->space->heap_end = program.bias + program.high;

    Elf64_Phdr name;
    bool is_dynamic = next_segment(&program, PT_INTERP, &(unsigned){0}, &name);
    return is_dynamic ? load_loader(&program, &name, image) : 0;
}
