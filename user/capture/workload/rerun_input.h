/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The same standard input for each run of a command. A file is rewound. A pipe or a socket is
 * copied as the runs read it, because it may never end. A terminal or another device is left alone.
 */
#ifndef LSK_CAPTURE_WORKLOAD_RERUN_INPUT_H
#define LSK_CAPTURE_WORKLOAD_RERUN_INPUT_H

#define LSK_RERUN_INPUT_MAX_BYTES (1ULL << 30)

struct lsk_rerun_input;

struct lsk_rerun_input *lsk_rerun_input_new(void);
void lsk_rerun_input_free(struct lsk_rerun_input *input);

/* Before the fork: the descriptor for the command to read, or an error if it cannot be repeated. */
int lsk_rerun_input_open(struct lsk_rerun_input *input);
/* After the fork. It may start a thread. */
int lsk_rerun_input_start(struct lsk_rerun_input *input);
void lsk_rerun_input_close(struct lsk_rerun_input *input);

#endif
