/* Writes an event's field, for `sonde script` and the report on providers. */
#include "sonde/value.h"

void put_value(struct sonde_output *output, const struct sonde_value *value)
{
    switch (value->kind) {
    case SONDE_VALUE_UNSIGNED:
        sonde_put_unsigned(output, value->number);
        break;
    case SONDE_VALUE_SIGNED:
        sonde_put_signed(output, (int64_t)value->number);
        break;
    case SONDE_VALUE_ADDRESS:
        sonde_put(output, "0x");
        sonde_put_padded(output, value->number, 16, 0, '0');
        break;
    case SONDE_VALUE_BOOLEAN:
        sonde_put(output, value->number ? "true" : "false");
        break;
    case SONDE_VALUE_TEXT:
    case SONDE_VALUE_REAL:
        sonde_put(output, value->text);
    }
}

double real_of(const struct sonde_value *value)
{
    double real;
    memcpy(&real, &value->number, sizeof real);
    return value->kind == SONDE_VALUE_REAL     ? real
           : value->kind == SONDE_VALUE_SIGNED ? (double)(int64_t)value->number
                                               : (double)value->number;
}
