/* The entry of a non-maskable interrupt. */
    .text
    .globl nmi_entry
    .type nmi_entry, @function
nmi_entry:
    iretq
    .size nmi_entry, . - nmi_entry
