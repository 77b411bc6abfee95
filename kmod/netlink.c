// SPDX-License-Identifier: GPL-2.0
#include "netlink.h"

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/security.h>
#include <net/genetlink.h>
#include <asm/tsc.h>

#include "capture.h"
#include "claim/placeholder.h"
#include "cpu.h"
#include "pmu/pmu.h"

/* Room for one LSK_ATTR_VALUE, with its padding. */
#define VALUE_BYTES 160

static struct genl_family family;

static struct sk_buff *reply_new(struct genl_info *info, size_t extra)
{
	struct sk_buff *reply = genlmsg_new(GENLMSG_DEFAULT_SIZE + extra, GFP_KERNEL);

	if (reply && !genlmsg_put_reply(reply, info, &family, 0, info->genlhdr->cmd)) {
		nlmsg_free(reply);
		return NULL;
	}
	return reply;
}

static int reply_send(struct sk_buff *reply, struct genl_info *info, bool overflowed)
{
	if (overflowed) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	nlmsg_end(reply, nlmsg_hdr(reply));
	return genlmsg_reply(reply, info);
}

static int info_get(struct lsk_capture *unused, struct genl_info *info)
{
	struct sk_buff *reply = reply_new(info, 0);
	const char *obstacle = lsk_capture_obstacle();
	u32 status = lsk_capture_any_active() ? LSK_STATUS_RUNNING : 0;
	u32 features = 0;
	bool fits;

	if (!reply)
		return -ENOMEM;
	if (boot_cpu_has(X86_FEATURE_PTI))
		features |= LSK_FEATURE_KPTI;
	if (check_tsc_unstable())
		features |= LSK_FEATURE_TSC_UNSTABLE;
	if (security_locked_down(LOCKDOWN_PERF))
		features |= LSK_FEATURE_LOCKDOWN;
	if (lsk_placeholder_is_needed())
		features |= LSK_FEATURE_PLACEHOLDER;

	fits = !nla_put_string(reply, LSK_ATTR_VERSION, LSK_VERSION) &&
	       !nla_put_u32(reply, LSK_ATTR_FEATURES, features) &&
	       !nla_put_u32(reply, LSK_ATTR_TSC_KHZ, tsc_khz) &&
	       !nla_put_u32(reply, LSK_ATTR_STATUS, status) &&
	       !(obstacle && nla_put_string(reply, LSK_ATTR_CLAIM_ERROR, obstacle));
	return reply_send(reply, info, !fits);
}

static bool caps_put(struct sk_buff *reply, const struct lsk_caps *caps)
{
	const u32 values[__LSK_CAPS_END] = {
		[LSK_CAPS_VENDOR] = caps->vendor,
		[LSK_CAPS_FAMILY] = caps->family,
		[LSK_CAPS_MODEL] = caps->model,
		[LSK_CAPS_STEPPING] = caps->stepping,
		[LSK_CAPS_CORE_TYPE] = caps->core_type,
		[LSK_CAPS_PMU_VERSION] = caps->version,
		[LSK_CAPS_GENERAL] = caps->general,
		[LSK_CAPS_FIXED] = caps->fixed,
		[LSK_CAPS_WIDTH] = caps->width,
		[LSK_CAPS_PEBS_FORMAT] = caps->pebs_format,
		[LSK_CAPS_LBR_FORMAT] = caps->lbr_format,
		[LSK_CAPS_LBR_DEPTH] = caps->lbr_depth,
		[LSK_CAPS_METRICS] = caps->metrics,
		[LSK_CAPS_FLAGS] = caps->flags,
		[LSK_CAPS_TRACE_RANGES] = caps->trace_ranges,
		[LSK_CAPS_TRACE_SYNC_PERIODS] = caps->trace_sync_periods,
		[LSK_CAPS_TRACE_CRYSTAL_PERIODS] = caps->trace_crystal_periods,
		[LSK_CAPS_TRACE_CYCLE_THRESHOLDS] = caps->trace_cycle_thresholds,
		[LSK_CAPS_BASE_RATIO] = caps->base_ratio,
		[LSK_CAPS_PEBS_GENERAL] = lower_32_bits(caps->pebs_slots),
		[LSK_CAPS_PEBS_FIXED] = upper_32_bits(caps->pebs_slots),
		[LSK_CAPS_PDIST_GENERAL] = lower_32_bits(caps->pdist_slots),
		[LSK_CAPS_PDIST_FIXED] = upper_32_bits(caps->pdist_slots),
	};
	struct nlattr *nest = nla_nest_start(reply, LSK_ATTR_CAPS);
	int type;

	if (!nest)
		return false;
	for (type = LSK_CAPS_VENDOR; type < __LSK_CAPS_END; type++) {
		if (nla_put_u32(reply, type, values[type]))
			return false;
	}
	nla_nest_end(reply, nest);
	return true;
}

static int cpu_get(struct lsk_capture *unused, struct genl_info *info)
{
	struct sk_buff *reply;
	struct lsk_caps caps;
	u32 number;

	if (!info->attrs[LSK_ATTR_CPU])
		return lsk_refuse(info->extack, -EINVAL, "the request names no CPU");
	number = nla_get_u32(info->attrs[LSK_ATTR_CPU]);
	if (number >= nr_cpu_ids || lsk_caps_read(&caps, number))
		return lsk_refuse(info->extack, -ENODEV, "that CPU is not on line");

	reply = reply_new(info, 0);
	if (!reply)
		return -ENOMEM;
	return reply_send(reply, info,
			  nla_put_u32(reply, LSK_ATTR_CPU, number) || !caps_put(reply, &caps));
}

static int configure(struct lsk_capture *capture, struct genl_info *info)
{
	struct lsk_config *config = lsk_config_parse(info);
	int err;

	if (IS_ERR(config))
		return PTR_ERR(config);
	err = lsk_capture_configure(capture, config, info->extack);
	if (err)
		kvfree(config);
	/* This is the cause, whatever the step that failed would blame. */
	if (err == -ENOMEM)
		lsk_refuse(info->extack, err, "out of memory; try smaller rings or fewer CPUs");
	return err;
}

static int start(struct lsk_capture *capture, struct genl_info *info)
{
	if (capture->state != LSK_STATE_CONFIGURED)
		return lsk_refuse(info->extack, -EINVAL,
				  "a capture starts once, after it is configured");
	lsk_capture_start(capture);
	return 0;
}

static int stop(struct lsk_capture *capture, struct genl_info *info)
{
	lsk_capture_stop(capture);
	return 0;
}

static struct lsk_cpu *cpu_named(struct lsk_capture *capture, struct genl_info *info)
{
	struct nlattr *attr = info->attrs[LSK_ATTR_CPU];
	struct lsk_cpu *cpu = attr ? lsk_capture_cpu(capture, nla_get_u32(attr)) : NULL;

	if (!cpu)
		lsk_refuse(info->extack, -EINVAL, "the request names no CPU of this capture");
	return cpu;
}

static int flush(struct lsk_capture *capture, struct genl_info *info)
{
	struct lsk_cpu *cpu = cpu_named(capture, info);

	if (!cpu)
		return -EINVAL;
	if (capture->state == LSK_STATE_RUNNING)
		lsk_cpu_request_flush(cpu);
	return 0;
}

static int rotate(struct lsk_capture *capture, struct genl_info *info)
{
	if (!info->attrs[LSK_ATTR_SET])
		return lsk_refuse(info->extack, -EINVAL, "the request names no set");
	if (capture->state != LSK_STATE_RUNNING)
		return lsk_refuse(info->extack, -EINVAL, "the capture is not running");
	lsk_cpus_request_rotation(capture, nla_get_u8(info->attrs[LSK_ATTR_SET]));
	return 0;
}

static bool value_put(struct sk_buff *reply, const struct lsk_counter_config *counter,
		      const struct lsk_value *value)
{
	struct nlattr *nest = nla_nest_start(reply, LSK_ATTR_VALUE);

	if (!nest || nla_put_u64_64bit(reply, LSK_VALUE_COUNT, value->count, LSK_VALUE_PAD) ||
	    nla_put_u64_64bit(reply, LSK_VALUE_ENABLED, value->enabled, LSK_VALUE_PAD) ||
	    nla_put_u64_64bit(reply, LSK_VALUE_RUNNING, value->running, LSK_VALUE_PAD))
		return false;
	if ((counter->flags & LSK_COUNT_METRICS) &&
	    nla_put(reply, LSK_VALUE_METRICS, sizeof(value->metrics), value->metrics))
		return false;
	nla_nest_end(reply, nest);
	return true;
}

static int values_get(struct lsk_capture *capture, struct genl_info *info)
{
	struct lsk_cpu *cpu = cpu_named(capture, info);
	u32 status = capture->status;
	struct sk_buff *reply;
	unsigned int i;
	bool fits;

	if (!cpu)
		return -EINVAL;
	reply = reply_new(info, capture->config->nr_counters * VALUE_BYTES);
	if (!reply)
		return -ENOMEM;
	if (capture->state == LSK_STATE_RUNNING) {
		lsk_cpu_request_values(cpu);
		status |= LSK_STATUS_RUNNING;
	}

	fits = !nla_put_u32(reply, LSK_ATTR_STATUS, status | lsk_pmu_status(&cpu->pmu)) &&
	       !nla_put(reply, LSK_ATTR_LOST, LSK_LOSS_KINDS * sizeof(u64), cpu->ring.header->lost);
	for (i = 0; fits && i < capture->config->nr_counters; i++)
		fits = value_put(reply, &capture->config->counters[i], &cpu->values[i]);
	return reply_send(reply, info, !fits);
}

static const struct request {
	int (*serve)(struct lsk_capture *capture, struct genl_info *info);
	bool names_capture;
} requests[] = {
	[LSK_CMD_INFO] = { info_get, false },	   [LSK_CMD_CPU] = { cpu_get, false },
	[LSK_CMD_CONFIGURE] = { configure, true }, [LSK_CMD_START] = { start, true },
	[LSK_CMD_FLUSH] = { flush, true },	   [LSK_CMD_ROTATE] = { rotate, true },
	[LSK_CMD_READ] = { values_get, true },	   [LSK_CMD_STOP] = { stop, true },
};

static int request_serve(struct sk_buff *skb, struct genl_info *info)
{
	const struct request *request = &requests[info->genlhdr->cmd];
	struct lsk_capture *capture = NULL;
	int err;

	if (!netlink_capable(skb, CAP_PERFMON) && !netlink_capable(skb, CAP_SYS_ADMIN))
		return lsk_refuse(info->extack, -EPERM, "lowskid needs CAP_PERFMON; run as root");

	mutex_lock(&lsk_capture_lock);
	if (request->names_capture && info->attrs[LSK_ATTR_COOKIE])
		capture = lsk_capture_find(nla_get_u64(info->attrs[LSK_ATTR_COOKIE]));
	if (request->names_capture && !capture)
		err = lsk_refuse(info->extack, -ENOENT, "no open capture has that cookie");
	else
		err = request->serve(capture, info);
	mutex_unlock(&lsk_capture_lock);
	return err;
}

static const struct nla_policy empty_policy[LSK_ATTR_PAD + 1] = {};

static const struct nla_policy cpu_policy[] = {
	[LSK_ATTR_CPU] = { .type = NLA_U32 },
};

static const struct nla_policy capture_policy[] = {
	[LSK_ATTR_COOKIE] = { .type = NLA_U64 },
};

static const struct nla_policy capture_cpu_policy[] = {
	[LSK_ATTR_COOKIE] = { .type = NLA_U64 },
	[LSK_ATTR_CPU] = { .type = NLA_U32 },
};

static const struct nla_policy rotate_policy[] = {
	[LSK_ATTR_COOKIE] = { .type = NLA_U64 },
	[LSK_ATTR_SET] = NLA_POLICY_RANGE(NLA_U8, 1, LSK_MAX_SETS - 1),
};

#define OPERATION(command, attrs)                                       \
	{                                                               \
		.cmd = command, .doit = request_serve, .policy = attrs, \
		.maxattr = ARRAY_SIZE(attrs) - 1                        \
	}

static const struct genl_ops operations[] = {
	OPERATION(LSK_CMD_INFO, empty_policy),		 OPERATION(LSK_CMD_CPU, cpu_policy),
	OPERATION(LSK_CMD_CONFIGURE, lsk_config_policy), OPERATION(LSK_CMD_START, capture_policy),
	OPERATION(LSK_CMD_FLUSH, capture_cpu_policy),	 OPERATION(LSK_CMD_ROTATE, rotate_policy),
	OPERATION(LSK_CMD_READ, capture_cpu_policy),	 OPERATION(LSK_CMD_STOP, capture_policy),
};

static struct genl_family family __ro_after_init = {
	.name = LSK_GENL_NAME,
	.version = LSK_GENL_VERSION,
	.module = THIS_MODULE,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.netnsok = true,
	/* Stopping waits for grace periods, which must not hold up the other families. */
	.parallel_ops = true,
};

int __init lsk_netlink_init(void)
{
	return genl_register_family(&family);
}

void lsk_netlink_exit(void)
{
	genl_unregister_family(&family);
}
