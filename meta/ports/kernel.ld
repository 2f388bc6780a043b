/* Lays an example out from CODE and DATA, which the linker's command line defines. */
ENTRY(_start)
SECTIONS
{
    . = CODE;
    .text : { *(.text.start) *(.text*) }
    .rodata : { *(.rodata*) *(.srodata*) }
    .note : { *(.note*) }
    . = DATA;
    .data : { data_start = .; *(.data*) *(.sdata*) }
    .bss : { *(.bss*) *(.sbss*) . = ALIGN(16) + 4K; stack_top = .; }
}
