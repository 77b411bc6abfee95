/* SPDX-License-Identifier: GPL-2.0 */
/* The module's netlink commands: what the machine has, and one capture on it. */
#ifndef LSK_CAPTURE_MODULE_SESSION_H
#define LSK_CAPTURE_MODULE_SESSION_H

#include "capture/driver.h"

struct lsk_session;

/* Loads the module if need be. */
struct lsk_session *lsk_session_open(void);
/* Also stops the capture. */
void lsk_session_close(struct lsk_session *session);

const struct lsk_machine *lsk_session_machine(const struct lsk_session *session);
/* For mmap() and poll(). */
int lsk_session_fd(const struct lsk_session *session);

/* Fails if somebody else has the module or the PMU now. It may fork, and claims nothing. */
int lsk_session_probe(struct lsk_session *session);

/* Once a session. If the capture needs the PMU, the NMI watchdog is off until it stops. */
int lsk_session_configure(struct lsk_session *session, const struct lsk_config *config);
int lsk_session_start(struct lsk_session *session);
int lsk_session_rotate(struct lsk_session *session, unsigned int set);
int lsk_session_stop(struct lsk_session *session);

int lsk_session_read(struct lsk_session *session, int cpu, struct lsk_cpu_reading *reading);
/* The sum over the capture's CPUs. */
int lsk_session_read_total(struct lsk_session *session, struct lsk_cpu_reading *total);

#endif
