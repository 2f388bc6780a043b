/* The kernel's image. layout.ld, in the CPU's folder, says where it is linked and loaded. */
INCLUDE layout.ld
ENTRY(boot_entry_physical)

PHDRS {
    text PT_LOAD;
    data PT_LOAD;
    notes PT_NOTE;
}

SECTIONS {
    . = LINK_ADDRESS;
    .text : AT(LOAD_ADDRESS) {
        kernel_text_start = .;
        *(.text.boot)
        /* No probe may go in the code that a sample or a breakpoint cannot do without. */
        *(.text.unprobed)
        */recorder/buffer.c.o(.text*) */recorder/copy.c.o(.text*) */recorder/hints.c.o(.text*)
        */recorder/hook.c.o(.text*) */recorder/machine.c.o(.text*) */recorder/sample.c.o(.text*)
        */recorder/stack.c.o(.text*) */recorder/walk.c.o(.text*) */recorder/writer.c.o(.text*)
        */processes/user_events.c.o(.text*) */sampler.c.o(.text*) */nmi.S.o(.text*)
        */probes/kernel_traps.c.o(.text*) */riscv64/displace.c.o(.text*)
        */extensions/counters.c.o(.text*) */riscv64/pmu.c.o(.text*)
        kernel_trap_text = .;
        */entry.S.o(.text*) */trap.c.o(.text*)
        kernel_probed_text = .;
        *(.text .text.*)
        kernel_text_end = .;
    } :text
    boot_entry_physical = boot_entry - LINK_ADDRESS + LOAD_ADDRESS;

    .note.gnu.build-id : {
        kernel_build_id_note = .;
        *(.note.gnu.build-id)
        kernel_build_id_note_end = .;
    } :text :notes
    .note.boot : { *(.note.boot) } :text :notes

    .rodata : ALIGN(8) {
        initcalls_start = .;
        KEEP(*(.initcalls))
        initcalls_end = .;
        syscalls_start = .;
        KEEP(*(.syscalls))
        syscalls_end = .;
        edge_marks_start = .;
        KEEP(*(.edge_marks))
        edge_marks_end = .;
        *(.rodata .rodata.* .srodata .srodata.*)
    } :text
    .eh_frame : { *(.eh_frame) } :text

    /* QEMU is slow to write to a page that holds code. */
    . = ALIGN(4096);
    .data : { *(.data .data.* .sdata .sdata.*) } :data
    .bss : {
        edge_bits = .;
        . += SIZEOF(.text) / 8 + 1;
        *(.sbss .sbss.* .bss .bss.* COMMON)
    } :data
    kernel_image_end = .;

    /DISCARD/ : { *(.note.gnu.property .comment .eh_frame_hdr) }
}
