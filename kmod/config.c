// SPDX-License-Identifier: GPL-2.0
#include "config.h"

#include <linux/log2.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <net/genetlink.h>

#define DEFAULT_RING_BYTES     SZ_4M
#define DEFAULT_PEBS_BYTES     SZ_64K
#define DEFAULT_MAX_RATE       50000
#define DEFAULT_MAX_TASKS      4096
#define DEFAULT_SNAPSHOT_BYTES SZ_8K

/* Waking the reader makes records of its own, which must not be enough for another wake-up. */
#define MIN_WATERMARK SZ_4K

#define COUNT_MODES  (LSK_COUNT_USER | LSK_COUNT_KERNEL)
#define BRANCH_MODES (LSK_BRANCH_USER | LSK_BRANCH_KERNEL)

/* The flags of one kind are the bits up to and including its last. */
#define FLAGS_UP_TO(last) NLA_POLICY_MASK(NLA_U32, 2 * (last)-1)

static const struct nla_policy counter_policy[__LSK_COUNTER_END] = {
	[LSK_COUNTER_SLOT] = NLA_POLICY_MAX(NLA_U8, LSK_SLOT_TIMER),
	[LSK_COUNTER_FLAGS] = FLAGS_UP_TO(LSK_COUNT_READ),
	[LSK_COUNTER_CONFIG] = { .type = NLA_U64 },
	[LSK_COUNTER_EXTRA] = { .type = NLA_U64 },
	[LSK_COUNTER_PERIOD] = { .type = NLA_U64 },
	[LSK_COUNTER_SET] = NLA_POLICY_MAX(NLA_U8, LSK_MAX_SETS - 1),
	[LSK_COUNTER_CORE_TYPE] = { .type = NLA_U32 },
};

static const struct nla_policy trace_policy[__LSK_TRACE_END] = {
	[LSK_TRACE_FLAGS] = FLAGS_UP_TO(LSK_TRACE_CYCLES),
	[LSK_TRACE_BYTES] = { .type = NLA_U32 },
	[LSK_TRACE_PERF_TYPE] = { .type = NLA_U32 },
	[LSK_TRACE_SYNC_PERIOD] = NLA_POLICY_MAX(NLA_U8, 15),
	[LSK_TRACE_CRYSTAL_PERIOD] = NLA_POLICY_MAX(NLA_U8, 15),
	[LSK_TRACE_CYCLE_THRESHOLD] = NLA_POLICY_MAX(NLA_U8, 15),
	[LSK_TRACE_RANGE] = NLA_POLICY_EXACT_LEN(sizeof(struct lsk_trace_range)),
};

const struct nla_policy lsk_config_policy[LSK_ATTR_TRACE + 1] = {
	[LSK_ATTR_COOKIE] = { .type = NLA_U64 },
	[LSK_ATTR_CPUS] = { .type = NLA_BINARY },
	[LSK_ATTR_COUNTER] = NLA_POLICY_NESTED(counter_policy),
	[LSK_ATTR_PID] = NLA_POLICY_MIN(NLA_U32, 1),
	[LSK_ATTR_TID] = NLA_POLICY_MIN(NLA_U32, 1),
	[LSK_ATTR_FLAGS] = FLAGS_UP_TO(LSK_CAPTURE_PEBS_COUNTERS),
	[LSK_ATTR_BRANCHES] = FLAGS_UP_TO(LSK_BRANCH_FAR),
	[LSK_ATTR_KEVENTS] = FLAGS_UP_TO(LSK_KEVENT_WAITS),
	[LSK_ATTR_RING_BYTES] = { .type = NLA_U32 },
	[LSK_ATTR_WATERMARK] = { .type = NLA_U32 },
	[LSK_ATTR_QUIET_CPUS] = { .type = NLA_BINARY },
	[LSK_ATTR_PEBS_BYTES] = { .type = NLA_U32 },
	[LSK_ATTR_MAX_RATE] = { .type = NLA_U32 },
	[LSK_ATTR_MAX_TASKS] = { .type = NLA_U32 },
	[LSK_ATTR_SNAPSHOT_BYTES] = { .type = NLA_U32 },
	[LSK_ATTR_TRACE] = NLA_POLICY_NESTED(trace_policy),
};

static u8 u8_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u8(attr) : 0;
}

static u32 u32_or(const struct nlattr *attr, u32 absent)
{
	return attr ? nla_get_u32(attr) : absent;
}

static u64 u64_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u64(attr) : 0;
}

/* The functions below return why they refuse, or NULL. */

static const char *cpus_parse(struct cpumask *mask, const struct nlattr *attr)
{
	const u8 *bytes;
	unsigned int cpu;

	if (!attr)
		return NULL;
	bytes = nla_data(attr);
	for (cpu = 0; cpu < nla_len(attr) * BITS_PER_BYTE; cpu++) {
		if (!(bytes[cpu / BITS_PER_BYTE] & BIT(cpu % BITS_PER_BYTE)))
			continue;
		if (cpu >= nr_cpu_ids)
			return "a CPU that was named does not exist";
		cpumask_set_cpu(cpu, mask);
	}
	return NULL;
}

static const char *timer_check(const struct lsk_config *config,
			       const struct lsk_counter_config *timer)
{
	if (config->timer)
		return "there is only one timer";
	if (timer->config || timer->extra || timer->core_type ||
	    (timer->flags & ~(COUNT_MODES | LSK_COUNT_READ)))
		return "the timer takes a period and modes, and nothing else";
	if (timer->period < NSEC_PER_SEC / config->max_rate)
		return "the timer's period is shorter than the interrupt-rate limit allows";
	if (timer->period > 60ULL * NSEC_PER_SEC)
		return "the timer's period is longer than a minute";
	return NULL;
}

static const char *counter_parse(struct lsk_config *config, const struct nlattr *nest)
{
	struct nlattr *attrs[__LSK_COUNTER_END];
	struct lsk_counter_config *counter;
	const char *reason = NULL;

	if (config->nr_counters == LSK_MAX_COUNTERS)
		return "there are more than 256 counters";
	if (nla_parse_nested(attrs, __LSK_COUNTER_END - 1, nest, counter_policy, NULL) ||
	    !attrs[LSK_COUNTER_SLOT])
		return "a counter has no slot";

	counter = &config->counters[config->nr_counters++];
	*counter = (struct lsk_counter_config){
		.slot = nla_get_u8(attrs[LSK_COUNTER_SLOT]),
		.set = u8_or_zero(attrs[LSK_COUNTER_SET]),
		.flags = u32_or(attrs[LSK_COUNTER_FLAGS], 0),
		.core_type = u32_or(attrs[LSK_COUNTER_CORE_TYPE], 0),
		.config = u64_or_zero(attrs[LSK_COUNTER_CONFIG]),
		.extra = u64_or_zero(attrs[LSK_COUNTER_EXTRA]),
		.period = u64_or_zero(attrs[LSK_COUNTER_PERIOD]),
	};

	if (!(counter->flags & COUNT_MODES))
		return "a counter counts in neither user nor kernel mode";
	if (counter->period && (counter->set || !config->ring_bytes))
		return "a counter that samples needs rings, and cannot be multiplexed";
	if ((counter->flags & LSK_COUNT_PRECISE) && !counter->period)
		return "a precise counter needs a period";
	if ((counter->flags & LSK_COUNT_READ) && (counter->set || lsk_slot_is_ibs(counter->slot)))
		return "a group that is read cannot be multiplexed, and cannot have IBS";

	if (counter->slot == LSK_SLOT_TIMER) {
		reason = timer_check(config, counter);
		config->timer = counter;
	} else {
		config->needs_pmu = true;
	}
	if (lsk_slot_is_ibs(counter->slot))
		config->needs_ibs = true;
	else if (counter->flags & LSK_COUNT_PRECISE)
		config->needs_pebs = true;
	if (counter->period && (counter->flags & LSK_COUNT_KERNEL))
		config->samples_kernel = true;
	if (counter->flags & LSK_COUNT_READ)
		config->reads_group = true;
	return reason;
}

static const char *target_parse(struct lsk_config *config, const struct nlattr *attr)
{
	if (config->nr_targets == LSK_MAX_TARGETS)
		return "there are more than 1,024 processes and threads";
	config->targets[config->nr_targets++] = (struct lsk_target){
		.id = nla_get_u32(attr),
		.whole_process = nla_type(attr) == LSK_ATTR_PID,
	};
	return NULL;
}

static const char *lists_parse(struct lsk_config *config, const struct nlmsghdr *message)
{
	const char *reason = NULL;
	const struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, message, GENL_HDRLEN, left) {
		if (nla_type(attr) == LSK_ATTR_COUNTER)
			reason = counter_parse(config, attr);
		else if (nla_type(attr) == LSK_ATTR_PID || nla_type(attr) == LSK_ATTR_TID)
			reason = target_parse(config, attr);
		if (reason)
			break;
	}
	return reason;
}

static bool size_is_valid(u32 bytes, u32 least, u32 most)
{
	return is_power_of_2(bytes) && bytes >= least && bytes <= most;
}

static const char *range_parse(struct lsk_trace_config *trace, const struct nlattr *attr)
{
	struct lsk_trace_range *range = &trace->ranges[trace->nr_ranges];

	if (trace->nr_ranges == LSK_MAX_TRACE_RANGES)
		return "a trace has four address ranges at most";
	trace->nr_ranges++;
	nla_memcpy(range, attr, sizeof(*range));
	if (range->reserved || (range->flags & ~LSK_RANGE_IN_PROGRAM) ||
	    range->first > range->last || (range->flags && range->last > U32_MAX))
		return "an address range is backwards, too far into its program, or has unknown flags";
	return NULL;
}

static const char *trace_parse(struct lsk_config *config, const struct nlattr *nest)
{
	struct lsk_trace_config *trace = &config->trace;
	struct nlattr *attrs[__LSK_TRACE_END];
	const char *reason = NULL;
	const struct nlattr *attr;
	int left;

	if (!nest)
		return NULL;
	if (nla_parse_nested(attrs, __LSK_TRACE_END - 1, nest, trace_policy, NULL))
		return "a trace's attributes cannot be read";
	*trace = (struct lsk_trace_config){
		.flags = u32_or(attrs[LSK_TRACE_FLAGS], 0),
		.bytes = u32_or(attrs[LSK_TRACE_BYTES], 0),
		.sync_period = u8_or_zero(attrs[LSK_TRACE_SYNC_PERIOD]),
		.crystal_period = u8_or_zero(attrs[LSK_TRACE_CRYSTAL_PERIOD]),
		.cycle_threshold = u8_or_zero(attrs[LSK_TRACE_CYCLE_THRESHOLD]),
	};
	if (!(trace->flags & (LSK_TRACE_USER | LSK_TRACE_KERNEL)) || !config->ring_bytes)
		return "a trace needs rings, and user or kernel mode";
	if (!size_is_valid(trace->bytes, LSK_MIN_TRACE_BYTES, LSK_MAX_TRACE_BYTES))
		return "a trace buffer's size must be a power of two from 1 MiB to 1 GiB";
	if ((trace->flags & LSK_TRACE_KERNEL) && security_locked_down(LOCKDOWN_PERF))
		return "the kernel is locked down, so it cannot be traced";

	nla_for_each_nested(attr, nest, left) {
		if (!reason && nla_type(attr) == LSK_TRACE_RANGE)
			reason = range_parse(trace, attr);
	}
	return reason;
}

static const char *limits_check(const struct lsk_config *config)
{
	u32 pages_each = (config->ring_bytes >> PAGE_SHIFT) + (config->trace.bytes >> PAGE_SHIFT);
	u64 ring_pages = (u64)cpumask_weight(&config->cpus) * pages_each;
	bool live = config->flags & LSK_CAPTURE_LIVE_STACK;

	if (cpumask_empty(&config->cpus))
		return "no CPU was named";
	if (config->ring_bytes) {
		if (!size_is_valid(config->ring_bytes, LSK_MIN_RING_BYTES, LSK_MAX_RING_BYTES))
			return "a ring's size must be a power of two from 64 KiB to 1 GiB";
		if (config->watermark < MIN_WATERMARK || config->watermark > config->ring_bytes / 2)
			return "the watermark must be from 4 KiB to half the ring";
		if (ring_pages > si_mem_available() / 2)
			return "the rings would take over half of the free memory; make them smaller";
		if (config->snapshot_bytes > config->ring_bytes / 4)
			return "a stack snapshot must fit in a quarter of a ring";
	}
	if (config->snapshot_bytes > (live ? LSK_MAX_LIVE_BYTES : LSK_MAX_SNAPSHOT_BYTES) ||
	    config->snapshot_bytes % sizeof(u64))
		return "a stack snapshot's size must be a multiple of 8, and 64 KiB at most, or 256 KiB of a live stack";
	if (!size_is_valid(config->pebs_bytes, LSK_MIN_PEBS_BYTES, LSK_MAX_PEBS_BYTES))
		return "the PEBS buffer's size must be a power of two from 16 KiB to 4 MiB";
	if (config->max_rate < LSK_MIN_RATE || config->max_rate > LSK_MAX_RATE)
		return "the interrupt-rate limit must be from 100 to 200,000 a second";
	if (!config->max_tasks || config->max_tasks > LSK_MAX_TASKS)
		return "the task limit must be from 1 to 262,144";
	return NULL;
}

static const char *modes_check(const struct lsk_config *config)
{
	u32 flags = config->flags;
	u32 exclusive = LSK_USER_STACK_FLAGS;

	if (flags & LSK_CAPTURE_LIVE_STACK)
		exclusive &= ~LSK_CAPTURE_LBR_STACK;
	if (!config->ring_bytes &&
	    (config->kevents || config->branches || (flags & LSK_STACK_FLAGS)))
		return "kernel events, branches and stacks need rings";
	if ((flags & LSK_CAPTURE_COUNTS) && (!config->ring_bytes || !config->needs_pmu))
		return "records of counts need rings and a hardware counter";
	if (config->branches) {
		if (!(config->branches & BRANCH_MODES) || !(config->branches & LSK_BRANCH_ANY))
			return "branch records need a mode and a kind of branch";
		if (flags & LSK_CAPTURE_LBR_STACK)
			return "the LBRs hold either branch records or call stacks, not both";
		if (config->timer)
			return "the timer cannot freeze the LBRs; sample a hardware event";
	}
	if ((flags & LSK_CAPTURE_LIVE_STACK) && !(flags & LSK_CAPTURE_USER_SNAPSHOT))
		return "a live stack is a kind of snapshot, and needs that flag too";
	if (hweight32(flags & exclusive) > 1)
		return "user stacks come from only one of the LBRs, frame pointers and snapshots";
	if ((flags & (LSK_CAPTURE_INHERIT | LSK_CAPTURE_ON_EXEC | LSK_CAPTURE_DESCENDANTS)) &&
	    !config->nr_targets)
		return "following descendants and waiting for an exec need a process or a thread";
	if ((flags & LSK_CAPTURE_MEMORY) && !config->needs_pebs && !config->needs_ibs)
		return "memory details need a precise counter";
	if ((flags & LSK_CAPTURE_REGISTERS) && !config->needs_pebs)
		return "an instruction's registers need PEBS, and a precise counter";
	if ((flags & LSK_CAPTURE_PEBS_COUNTERS) && !config->needs_pebs)
		return "counters in samples need PEBS, and a precise counter";
	if ((flags & LSK_CAPTURE_PEBS_COUNTERS) && config->reads_group)
		return "either the PEBS records hold the counters or the interrupt reads them";
	if ((flags & (LSK_CAPTURE_REGISTERS | LSK_CAPTURE_USER_SNAPSHOT)) && config->hide_registers)
		return "the kernel is locked down, so registers are withheld";
	if ((config->kevents & (LSK_KEVENT_STACKS | LSK_KEVENT_WAITS)) &&
	    !(config->kevents & LSK_KEVENT_SCHED))
		return "stacks at switches need the scheduler's events";
	if ((config->kevents & LSK_KEVENT_WAITS) && !(flags & LSK_CAPTURE_LIVE_STACK))
		return "the stacks of waits are copies of the live stack, and need that flag";
	if ((config->kevents & LSK_KEVENT_SMI) && !(config->kevents & LSK_KEVENT_IRQ))
		return "SMIs are looked for at interrupts, so they need the interrupt events";
	return NULL;
}

static const char *config_fill(struct lsk_config *config, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	const char *reason;

	config->flags = u32_or(attrs[LSK_ATTR_FLAGS], 0);
	config->branches = u32_or(attrs[LSK_ATTR_BRANCHES], 0);
	config->kevents = u32_or(attrs[LSK_ATTR_KEVENTS], 0);
	config->ring_bytes = u32_or(attrs[LSK_ATTR_RING_BYTES], DEFAULT_RING_BYTES);
	config->watermark = u32_or(attrs[LSK_ATTR_WATERMARK], config->ring_bytes / 4);
	config->pebs_bytes = u32_or(attrs[LSK_ATTR_PEBS_BYTES], DEFAULT_PEBS_BYTES);
	config->max_rate = u32_or(attrs[LSK_ATTR_MAX_RATE], DEFAULT_MAX_RATE);
	config->max_tasks = u32_or(attrs[LSK_ATTR_MAX_TASKS], DEFAULT_MAX_TASKS);
	config->snapshot_bytes = u32_or(attrs[LSK_ATTR_SNAPSHOT_BYTES], DEFAULT_SNAPSHOT_BYTES);
	config->needs_pmu = lsk_config_uses_lbr(config);

	reason = cpus_parse(&config->cpus, attrs[LSK_ATTR_CPUS]);
	if (!reason)
		reason = cpus_parse(&config->quiet_cpus, attrs[LSK_ATTR_QUIET_CPUS]);
	if (!reason)
		reason = trace_parse(config, attrs[LSK_ATTR_TRACE]);
	if (!reason)
		reason = limits_check(config);
	if (!reason)
		reason = lists_parse(config, info->nlhdr);
	if (reason)
		return reason;

	if (config->needs_pebs || config->needs_ibs || (config->flags & LSK_CAPTURE_USER_SNAPSHOT))
		config->hide_registers = security_locked_down(LOCKDOWN_PERF);
	config->samples_have_parts = (config->flags & LSK_STACK_FLAGS) || config->reads_group;
	return modes_check(config);
}

struct lsk_config *lsk_config_parse(struct genl_info *info)
{
	struct lsk_config *config = kvzalloc(sizeof(*config), GFP_KERNEL_ACCOUNT);
	const char *reason;

	if (!config)
		return ERR_PTR(-ENOMEM);
	reason = config_fill(config, info);
	if (reason) {
		kvfree(config);
		return ERR_PTR(lsk_refuse(info->extack, -EINVAL, reason));
	}
	return config;
}
