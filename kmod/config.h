/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's settings. They do not change once they are parsed. */
#ifndef LSK_CONFIG_H
#define LSK_CONFIG_H

#include <linux/cpumask.h>
#include <net/netlink.h>

#include <lowskid/netlink.h>
#include <lowskid/record.h>

#define LSK_USER_STACK_FLAGS \
	(LSK_CAPTURE_LBR_STACK | LSK_CAPTURE_FP_STACK | LSK_CAPTURE_USER_SNAPSHOT)
#define LSK_STACK_FLAGS (LSK_USER_STACK_FLAGS | LSK_CAPTURE_KERNEL_STACK)

struct lsk_counter_config {
	u64 config;
	u64 extra;
	u64 period;
	u32 flags;
	u32 core_type;
	u8 slot;
	u8 set;
};

struct lsk_target {
	u32 id;
	bool whole_process;
};

struct lsk_trace_config {
	u32 flags; /* 0 for no trace. */
	u32 bytes;
	u8 sync_period;
	u8 crystal_period;
	u8 cycle_threshold;
	unsigned int nr_ranges;
	struct lsk_trace_range ranges[LSK_MAX_TRACE_RANGES];
};

struct lsk_config {
	u32 flags;
	u32 branches;
	u32 kevents;
	u32 ring_bytes;
	u32 watermark;
	u32 pebs_bytes;
	u32 max_rate;
	u32 max_tasks;
	u32 snapshot_bytes;
	struct lsk_trace_config trace;

	bool needs_pmu;
	bool needs_pebs;
	bool needs_ibs;
	bool samples_kernel;
	bool reads_group;
	bool samples_have_parts; /* Apart from the hardware's own records. */
	bool hide_registers;
	const struct lsk_counter_config *timer;

	unsigned int nr_counters;
	unsigned int nr_targets;
	struct lsk_counter_config counters[LSK_MAX_COUNTERS];
	struct lsk_target targets[LSK_MAX_TARGETS];
	struct cpumask cpus;
	struct cpumask quiet_cpus;
};

struct genl_info;

extern const struct nla_policy lsk_config_policy[LSK_ATTR_TRACE + 1];

/* Checks all that does not depend on the CPU. Free the result with kvfree(). */
struct lsk_config *lsk_config_parse(struct genl_info *info);

static inline bool lsk_slot_is_ibs(unsigned int slot)
{
	return slot == LSK_SLOT_IBS_OP || slot == LSK_SLOT_IBS_FETCH;
}

static inline bool lsk_config_uses_lbr(const struct lsk_config *config)
{
	return config->branches || (config->flags & LSK_CAPTURE_LBR_STACK);
}

/* Whether a thread's PEBS records may share a snapshot of its stack. */
static inline bool lsk_config_has_anchors(const struct lsk_config *config)
{
	const u32 needed = LSK_CAPTURE_LIVE_STACK | LSK_CAPTURE_LBR_STACK;

	return (config->flags & (needed | LSK_CAPTURE_KERNEL_STACK)) == needed;
}

/* Gives the extended ACK its reason, which must outlive the request, and returns @err. */
static inline int lsk_refuse(struct netlink_ext_ack *extack, int err, const char *reason)
{
	if (extack)
		extack->_msg = reason;
	return err;
}

#endif
