/* What the two 32-bit Arm kernels share. It assembles in either instruction set. */
function spin
1:  subs r0, #1
    bne 1b
    bx lr

function switch_stack
    push {r4-r11, lr}
    str sp, [r0]
    mov sp, r1
    pop {r4-r11, pc}

function save_point
    mov r12, sp
    stm r0, {r4-r12, lr}
    movs r0, #0
    bx lr

function jump_to_point
    ldm r0, {r4-r12, lr}
    mov sp, r12
    bx lr

function system_call
    svc #0
    bx lr

function halt
    wfi
    bx lr
