/* An event's field as text. */
#ifndef SONDE_VALUE_H
#define SONDE_VALUE_H

#include "base/output.h"

/* 42, -3, 0x2a, true, 0.5; or a text, with nothing escaped. */
void put_value(struct sonde_output *output, const struct sonde_value *value);
/* Its number, whatever the kind. */
double real_of(const struct sonde_value *value);

#endif
