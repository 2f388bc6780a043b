/* The kernel's access to user memory. */
#include "process/process.h"

void *space_pointer(struct address_space *space, uintptr_t address, enum access access)
{
    if (address >= USER_END)
        return NULL;
    uint64_t needed = access == ACCESS_WRITE ? PTE_USER | PTE_WRITE : PTE_USER;
    uint64_t entry = page_table_get(space->page_table, address);
    if (unlikely((entry & needed) != needed)) {
        if (space_fault(space, address, access))
            return NULL;
        entry = page_table_get(space->page_table, address);
    }
    return (char *)pte_page(entry) + address % PAGE_SIZE;
}

void *user_pointer(uintptr_t address, enum access access)
{
    return space_pointer(this_cpu()->space, address, access);
}

int copy_to_space(struct address_space *space, uintptr_t to, const void *from, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        void *alias = space_pointer(space, to + done, ACCESS_WRITE);
        if (!alias)
            return -EFAULT;
        step = bytes_in_page(to + done, size - done);
        memcpy(alias, (const char *)from + done, step);
    }
    return 0;
}

int copy_to_user(uintptr_t to, const void *from, size_t size)
{
    return copy_to_space(this_cpu()->space, to, from, size);
}

int copy_from_user(void *to, uintptr_t from, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        const void *alias = user_pointer(from + done, ACCESS_READ);
        if (!alias)
            return -EFAULT;
        step = bytes_in_page(from + done, size - done);
        memcpy((char *)to + done, alias, step);
    }
    return 0;
}

long copy_string_from_user(char *to, uintptr_t from, size_t size)
{
    for (size_t length = 0; length < size;) {
        const char *alias = user_pointer(from + length, ACCESS_READ);
        if (!alias)
            return -EFAULT;
        for (size_t end = length + bytes_in_page(from + length, size - length); length < end;
             length++) {
            to[length] = *alias++;
            if (!to[length])
                return length;
        }
    }
    return -ENAMETOOLONG;
}

int copy_number_from_user(uint64_t *number, uintptr_t from, size_t size)
{
    char text[MAX_DIGITS];
    if (size > sizeof text)
        return -EINVAL;
    if (copy_from_user(text, from, size))
        return -EFAULT;
    if (size && text[size - 1] == '\n')
        size--;
    return parse_number(text, size, 10, UINT64_MAX, number) ? 0 : -EINVAL;
}
