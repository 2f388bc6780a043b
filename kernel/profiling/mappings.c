/* Tells the core of mappings, with the build ID by which the host finds each binary. */
#include "profiling/hooks.h"

#include <linux/elf.h>

#define NT_GNU_BUILD_ID 3
#define MOST_NOTES 16

struct build_id {
    size_t size;
    uint8_t bytes[SONDE_MAX_BUILD_ID];
};

static bool search_notes(struct inode *inode, const Elf64_Phdr *segment, struct build_id *id)
{
    struct {
        Elf64_Nhdr header;
        char name[sizeof "GNU"];
    } note;
    size_t unit = segment->p_align == 8 ? 8 : 4;
    uint64_t at = 0;

    for (int i = 0; i < MOST_NOTES && at + sizeof note <= segment->p_filesz; i++) {
        if (!inode_read_exactly(inode, segment->p_offset + at, &note, sizeof note))
            break;
        at += ALIGN_UP(sizeof note.header + note.header.n_namesz, unit);
        id->size = note.header.n_descsz;
        if (note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.name, "GNU", sizeof note.name) &&
            id->size <= sizeof id->bytes)
            return inode_read_exactly(inode, segment->p_offset + at, id->bytes, id->size);
        at += ALIGN_UP(id->size, unit);
    }
    return false;
}

/* Stands in for the ID of a binary that was linked without one. The host computes the same. */
static void hash_contents(struct inode *inode, struct build_id *id)
{
    uint64_t hash = inode->size, words[64];
    size_t size;

    for (uint64_t at = 0; (size = inode_read(inode, at, words, sizeof words)); at += size) {
        memset((char *)words + size, 0, sizeof words - size);
        for (size_t i = 0; i * sizeof *words < size; i++) {
            hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
            hash ^= hash >> 32;
        }
    }
    id->size = sizeof hash;
    memcpy(id->bytes, &hash, sizeof hash);
}

static void find_build_id(struct inode *inode, struct build_id *id)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    id->size = 0;
    if (!inode_read_exactly(inode, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (inode_read_exactly(inode, header.e_phoff + i * sizeof segment, &segment,
                               sizeof segment) &&
            segment.p_type == PT_NOTE && search_notes(inode, &segment, id))
            return;
    }
    hash_contents(inode, id);
}

/* The same few binaries are mapped again and again. */
static const struct build_id *build_id_of(struct inode *inode)
{
    static struct {
        uint64_t number, size, modified_ns;
        struct build_id id;
    } known[16];
    __auto_type entry = &known[inode->number % COUNT_OF(known)];

    if (entry->number != inode->number || entry->size != inode->size ||
        entry->modified_ns != inode->modified_ns) {
        entry->number = inode->number;
        entry->size = inode->size;
        entry->modified_ns = inode->modified_ns;
        find_build_id(inode, &entry->id);
    }
    return &entry->id;
}

void profiling_record_mapping(struct process *process, const struct mapping *mapping)
{
    struct sonde_mapping described = {
        .start = mapping->start,
        .size = mapping->end - mapping->start,
        .offset = mapping->file ? mapping->offset : 0,
        .name = mapping->path,
        .is_executable = mapping->protection & PROT_EXEC,
    };
    if (mapping->path == probe_slots_name) {
        probes_describe_slots(process, mapping);
        return;
    }
    if (mapping->file && described.is_executable) {
        struct sonde_own_work work = sonde_begin_own_work();
        const struct build_id *id = build_id_of(mapping->file->inode);
        described.build_id = id->bytes;
        described.build_id_size = id->size;
        sonde_end_own_work(work, 0);
    }
    sonde_mmap(&process->profiling.core, &described);
}

void sonde_port_list_mappings(struct sonde_process *core)
{
    /* This kernel has no modules. */
    if (!core)
        return;
    struct process *process = LIST_ITEM(core, struct process, profiling.core);
    FOR_EACH_MAPPING(mapping, process->space)
        profiling_record_mapping(process, mapping);
}
