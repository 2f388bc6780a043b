/* The mortal kernel's NMI entry: hands the interrupted pc, sp and fp to on_nmi. */
#define SAVED_SIZE 32
#define HARDWARE_FRAME_SIZE 12

    .globl nmi_entry
nmi_entry:
    pusha
    mov SAVED_SIZE(%esp), %eax
    lea SAVED_SIZE + HARDWARE_FRAME_SIZE(%esp), %ecx
    push %ebp
    push %ecx
    push %eax
    call on_nmi
    add $12, %esp
    popa
    iret
