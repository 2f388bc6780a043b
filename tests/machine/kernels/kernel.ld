/* Lays any of these kernels out from BASE, which the linker's command line defines. */
ENTRY(_start)
SECTIONS
{
    . = BASE;
    .text : { *(.text.start) *(.text*) }
    .rodata : { *(.rodata*) }
    .note : { *(.note*) }
    . = ALIGN(4096);
    .data : { *(.data*) *(.sdata*) }
    .bss : { *(.bss*) *(.sbss*) . = ALIGN(16) + 16K; stack_top = .; }
    /DISCARD/ : { *(.ARM.exidx*) }
}
