/* SPDX-License-Identifier: GPL-2.0 */
/* record's options: read into a request. */
#ifndef LSK_COMMANDS_RECORD_OPTIONS_H
#define LSK_COMMANDS_RECORD_OPTIONS_H

#include "capture/request.h"

/* As lsk_options_parse(). */
int lsk_record_options_parse(struct lsk_request *request, int argc, char **argv);
void lsk_record_options_free(struct lsk_request *request);

#endif
