/* SPDX-License-Identifier: GPL-2.0 */
/* The findings of 'doctor'. */
#ifndef LSK_COMMANDS_DOCTOR_RENDER_H
#define LSK_COMMANDS_DOCTOR_RENDER_H

#include "render/table.h"

/* @checks is an array of { cpu, name, status, detail, fix }, whose text is clean. */
void lsk_checks_print(const json_t *checks, enum lsk_output_format format, FILE *out);

#endif
