/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks and mappings that exist already. A task that goes while it is read is left out. */
#ifndef LSK_CAPTURE_SIDEBAND_PROCFS_H
#define LSK_CAPTURE_SIDEBAND_PROCFS_H

#include "capture/config.h"
#include "capture/sideband/log.h"

void lsk_procfs_log_names(struct lsk_sideband_log *log, uint32_t pid);
void lsk_procfs_log_mappings(struct lsk_sideband_log *log, uint32_t pid);

#endif
