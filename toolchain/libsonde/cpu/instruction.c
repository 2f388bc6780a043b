/* Says what an instruction's moves mean for the frame of its function. */
#include "cpu/cpu.h"

static void note_stack_use(const struct sonde_cpu *cpu, struct sonde_move move,
                           struct sonde_decoded *decoded)
{
    static const unsigned frame_effects[] = {[SONDE_MOVE_ADDS] = SONDE_SETS_FP,
                                             [SONDE_MOVE_LOADS] = SONDE_RESTORES_FP,
                                             [SONDE_MOVE_STORES] = SONDE_SAVES_FP};
    if (move.number == cpu->frame_pointer) {
        decoded->effects |= frame_effects[move.kind];
        decoded->frame_offset = decoded->stack_change + move.offset;
    } else if (move.number == cpu->return_register && move.kind != SONDE_MOVE_ADDS) {
        decoded->effects |= move.kind == SONDE_MOVE_LOADS ? SONDE_RESTORES_LINK : SONDE_SAVES_LINK;
        decoded->link_offset = decoded->stack_change + move.offset;
    }
}

struct sonde_decoded sonde_decode(const struct sonde_cpu *cpu, struct sonde_bytes *code)
{
    struct sonde_decoded decoded = {0};
    cpu->decode(code, &decoded);
    for (unsigned i = 0; i < decoded.move_count; i++) {
        struct sonde_move move = decoded.moves[i];
        bool is_at_sp = move.base == cpu->stack_pointer, writes = move.kind != SONDE_MOVE_STORES;
        if (move.number == cpu->stack_pointer && move.kind == SONDE_MOVE_ADDS && is_at_sp)
            decoded.stack_change += move.offset;
        else if (move.number == cpu->stack_pointer && writes)
            decoded.effects |= SONDE_MOVES_SP;
        else if (move.number >= SONDE_FIRST_SPECIAL && move.number < SONDE_TRAP_PC && writes)
            decoded.effects |= SONDE_WRITES_SPECIAL;
        else if (is_at_sp)
            note_stack_use(cpu, move, &decoded);
    }
    decoded.frame_offset -= decoded.stack_change;
    decoded.link_offset -= decoded.stack_change;
    return decoded;
}
