/* A program that runs on a bare machine, at TEXT_ADDRESS. */
SECTIONS {
    .text TEXT_ADDRESS : { *(.text.start) *(.text* .rodata* .srodata*) }
    .eh_frame : { *(.eh_frame) }
    .data ALIGN(4096) : { *(.data* .sdata*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
