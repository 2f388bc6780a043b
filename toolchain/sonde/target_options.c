/* What extract and top have in common. */
#include "sonde/target_options.h"

#include "analysis/figures.h"
#include "base/text.h"

struct target chosen_target;

static bool parse_range(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)option;
    struct memory_range range;
    size_t length = strcspn(text, "+");
    char *start = sonde_duplicate(text, length);
    bool is_range = text[length] && sonde_parse_number(start, &range.start) &&
                    (sonde_parse_number(text + length + 1, &range.size) ||
                     sonde_parse_size(text + length + 1, &range.size)) &&
                    range.size > 0 && range.size - 1 <= UINT64_MAX - range.start;
    free(start);
    if (!is_range)
        return sonde_fail(error, "'%s' is not a range such as 0x20000000+64K", text);
    SONDE_APPEND(chosen_target.ranges, range);
    return true;
}

const struct option_group target_options = {
    "A running machine",
    (const struct option[]){
        {"qmp", 0, "SOCKET", "a QEMU's QMP socket: a path, or [HOST]:PORT", option_text,
         &chosen_target.address, NULL},
        {"gdb", 0, "SOCKET", "any gdb server, such as a debug probe's at :3333", option_text,
         &chosen_target.address, NULL},
        {"range", 0, "ADDRESS+SIZE",
         "the memory to read through a gdb server, in place of --elf's data; repeatable",
         parse_range, NULL, NULL},
        {0},
    },
};

const char *choose_source(const char *operand, const char *kind_of_file)
{
    if (!operand == !chosen_target.address) {
        print_usage_error("give either %s, a QMP socket or a gdb server", kind_of_file);
        return NULL;
    }
    if (operand && target_is_address(operand))
        chosen_target.address = operand;
    if (chosen_target.ranges.count > 0 && !chosen_target.address) {
        print_usage_error("--range is for a gdb server");
        return NULL;
    }
    return operand ? operand : chosen_target.address;
}

bool search_chosen_target(struct capture *capture, struct sonde_error *error)
{
    uint64_t earlier = chosen_target.unreadable_bytes;
    if (!target_search(&chosen_target, capture, error))
        return false;
    if (chosen_target.unreadable_bytes > earlier)
        print_warning("the gdb server refused to read %s bytes",
                      sonde_count_figure(chosen_target.unreadable_bytes).text);
    return true;
}
