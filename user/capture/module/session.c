// SPDX-License-Identifier: GPL-2.0
#include "capture/module/session.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include <lowskid/ring.h>

#include "base/files/file.h"
#include "capture/module/load.h"
#include "capture/module/netlink.h"
#include "capture/module/rdpmc.h"
#include "capture/module/watchdog.h"
#include "pmu/readout.h"

#define DEVICE "/dev/" LSK_DEVICE_NAME

/* The kernel frees the watchdog's events a moment after the sysctl returns. */
#define BUSY_RETRIES  20
#define BUSY_RETRY_US 25000

struct lsk_session {
	int fd;
	uint64_t cookie;
	uint32_t status; /* The module's, when it was last asked. */
	struct lsk_netlink *link;
	struct lsk_machine machine;
	struct lsk_watchdog watchdog;
	struct lsk_cpuset cpus;
};

static char *string_of(const struct nlattr *attr)
{
	return lsk_strdup(mnl_attr_validate(attr, MNL_TYPE_NUL_STRING) ? "" :
									 mnl_attr_get_str(attr));
}

static int info_visit(const struct nlattr *attr, void *data)
{
	struct lsk_session *session = data;
	struct lsk_machine *machine = &session->machine;

	switch (mnl_attr_get_type(attr)) {
	case LSK_ATTR_STATUS:
		session->status = lsk_netlink_u32(attr);
		break;
	case LSK_ATTR_VERSION:
		machine->module_version = string_of(attr);
		break;
	case LSK_ATTR_CLAIM_ERROR:
		machine->claim_error = string_of(attr);
		break;
	case LSK_ATTR_FEATURES:
		machine->features = lsk_netlink_u32(attr);
		break;
	case LSK_ATTR_TSC_KHZ:
		machine->tsc_khz = lsk_netlink_u32(attr);
		break;
	}
	return MNL_CB_OK;
}

static int caps_visit(const struct nlattr *attr, void *data)
{
	struct lsk_cpu_caps *caps = data;
	uint32_t *const fields[__LSK_CAPS_END] = {
		[LSK_CAPS_VENDOR] = &caps->vendor,
		[LSK_CAPS_FAMILY] = &caps->family,
		[LSK_CAPS_MODEL] = &caps->model,
		[LSK_CAPS_STEPPING] = &caps->stepping,
		[LSK_CAPS_CORE_TYPE] = &caps->core_type,
		[LSK_CAPS_PMU_VERSION] = &caps->pmu_version,
		[LSK_CAPS_GENERAL] = &caps->general,
		[LSK_CAPS_FIXED] = &caps->fixed,
		[LSK_CAPS_WIDTH] = &caps->width,
		[LSK_CAPS_PEBS_FORMAT] = &caps->pebs_format,
		[LSK_CAPS_LBR_FORMAT] = &caps->lbr_format,
		[LSK_CAPS_LBR_DEPTH] = &caps->lbr_depth,
		[LSK_CAPS_METRICS] = &caps->metrics,
		[LSK_CAPS_FLAGS] = &caps->flags,
		[LSK_CAPS_TRACE_RANGES] = &caps->trace_ranges,
		[LSK_CAPS_TRACE_SYNC_PERIODS] = &caps->trace_sync_periods,
		[LSK_CAPS_TRACE_CRYSTAL_PERIODS] = &caps->trace_crystal_periods,
		[LSK_CAPS_TRACE_CYCLE_THRESHOLDS] = &caps->trace_cycle_thresholds,
		[LSK_CAPS_BASE_RATIO] = &caps->base_ratio,
		[LSK_CAPS_PEBS_GENERAL] = &caps->pebs_general,
		[LSK_CAPS_PEBS_FIXED] = &caps->pebs_fixed,
		[LSK_CAPS_PDIST_GENERAL] = &caps->pdist_general,
		[LSK_CAPS_PDIST_FIXED] = &caps->pdist_fixed,
	};
	uint16_t type = mnl_attr_get_type(attr);

	if (type < LSK_ARRAY_SIZE(fields) && fields[type])
		*fields[type] = lsk_netlink_u32(attr);
	return MNL_CB_OK;
}

static int cpu_visit(const struct nlattr *attr, void *data)
{
	if (mnl_attr_get_type(attr) == LSK_ATTR_CAPS)
		mnl_attr_parse_nested(attr, caps_visit, data);
	return MNL_CB_OK;
}

static int info_read(struct lsk_session *session)
{
	g_clear_pointer(&session->machine.module_version, free);
	g_clear_pointer(&session->machine.claim_error, free);
	lsk_netlink_begin(session->link, LSK_CMD_INFO);
	return lsk_netlink_call(session->link, info_visit, session);
}

static int machine_read(struct lsk_session *session)
{
	struct lsk_machine *machine = &session->machine;
	struct lsk_cpuset online;
	int err = info_read(session);

	if (err)
		return err;
	if (machine->module_version && strcmp(machine->module_version, LSK_VERSION) != 0)
		lsk_warn("this is lowskid " LSK_VERSION ", but the loaded module is %s; "
			 "'sudo rmmod lowskid' makes the next run load the installed one",
			 machine->module_version);

	lsk_cpuset_of_system(&online, "online");
	lsk_cpuset_for_each(cpu, &online) {
		struct lsk_cpu_caps caps = { .cpu = cpu };

		mnl_attr_put_u32(lsk_netlink_begin(session->link, LSK_CMD_CPU), LSK_ATTR_CPU, cpu);
		err = lsk_netlink_call(session->link, cpu_visit, &caps);
		if (err)
			return err;
		lsk_vec_push(&machine->cpus, caps);
	}
	if (!machine->cpus.count)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot list the CPUs from /sys: %m");
	return 0;
}

static int session_connect(struct lsk_session *session)
{
	int err = lsk_module_load();

	if (err)
		return err;
	session->fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (session->fd < 0 && (errno == EACCES || errno == EPERM))
		return lsk_fail(LSK_ERR_SYSTEM,
				"cannot open " DEVICE ": %m; that needs root, so use sudo");
	if (session->fd < 0 && errno == ENOENT)
		return lsk_fail(LSK_ERR_SYSTEM, "there is no " DEVICE "; is devtmpfs on /dev?");
	if (session->fd < 0 ||
	    read(session->fd, &session->cookie, sizeof(session->cookie)) != sizeof(session->cookie))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot open " DEVICE ": %m");

	session->link = lsk_netlink_open();
	if (!session->link)
		return LSK_ERR_SYSTEM;
	lsk_watchdog_recover();
	return machine_read(session);
}

struct lsk_session *lsk_session_open(void)
{
	struct lsk_session *session = lsk_alloc(sizeof(*session));

	session->fd = -1;
	if (session_connect(session)) {
		lsk_session_close(session);
		return NULL;
	}
	return session;
}

static struct nlmsghdr *request_begin(struct lsk_session *session, enum lsk_command command)
{
	struct nlmsghdr *request = lsk_netlink_begin(session->link, command);

	mnl_attr_put_u64(request, LSK_ATTR_COOKIE, session->cookie);
	return request;
}

void lsk_session_close(struct lsk_session *session)
{
	if (!session)
		return;
	/* Closing alone would not do: a mapping or a held command may still refer to the file. */
	if (lsk_cpuset_count(&session->cpus))
		lsk_session_stop(session);
	if (session->fd >= 0)
		close(session->fd);
	lsk_watchdog_resume(&session->watchdog);
	lsk_netlink_close(session->link);
	lsk_vec_free(&session->machine.cpus);
	free(session->machine.module_version);
	free(session->machine.claim_error);
	free(session);
}

const struct lsk_machine *lsk_session_machine(const struct lsk_session *session)
{
	return &session->machine;
}

int lsk_session_fd(const struct lsk_session *session)
{
	return session->fd;
}

/* The watchdog is one of perf's users, so only without it can the others be seen. */
static int info_read_without_watchdog(struct lsk_session *session)
{
	int err = lsk_watchdog_suspend(&session->watchdog);
	int retries = session->watchdog.guardian ? BUSY_RETRIES : 0;

	while (!err && !(err = info_read(session)) && session->machine.claim_error && retries--)
		usleep(BUSY_RETRY_US);
	lsk_watchdog_resume(&session->watchdog);
	return err;
}

int lsk_session_probe(struct lsk_session *session)
{
	const struct lsk_machine *machine = &session->machine;

	if (machine->claim_error && !(session->status & LSK_STATUS_RUNNING) &&
	    info_read_without_watchdog(session))
		return LSK_ERR_SYSTEM;
	return machine->claim_error ? lsk_fail(LSK_ERR_SYSTEM, "%s", machine->claim_error) : 0;
}

static void counter_put(struct nlmsghdr *request, const struct lsk_counter *counter)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LSK_ATTR_COUNTER);

	mnl_attr_put_u8(request, LSK_COUNTER_SLOT, counter->slot);
	mnl_attr_put_u8(request, LSK_COUNTER_SET, counter->set);
	mnl_attr_put_u32(request, LSK_COUNTER_FLAGS, counter->flags);
	mnl_attr_put_u32(request, LSK_COUNTER_CORE_TYPE, counter->core_type);
	mnl_attr_put_u64(request, LSK_COUNTER_CONFIG, counter->config);
	mnl_attr_put_u64(request, LSK_COUNTER_EXTRA, counter->extra);
	mnl_attr_put_u64(request, LSK_COUNTER_PERIOD, counter->period);
	mnl_attr_nest_end(request, nest);
}

static void trace_put(struct nlmsghdr *request, const struct lsk_trace_config *trace)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LSK_ATTR_TRACE);

	mnl_attr_put_u32(request, LSK_TRACE_FLAGS, trace->flags);
	mnl_attr_put_u32(request, LSK_TRACE_BYTES, trace->bytes);
	mnl_attr_put_u8(request, LSK_TRACE_SYNC_PERIOD, trace->sync_period);
	mnl_attr_put_u8(request, LSK_TRACE_CRYSTAL_PERIOD, trace->crystal_period);
	mnl_attr_put_u8(request, LSK_TRACE_CYCLE_THRESHOLD, trace->cycle_threshold);
	for (size_t i = 0; i < trace->nr_ranges; i++)
		mnl_attr_put(request, LSK_TRACE_RANGE, sizeof(*trace->ranges), &trace->ranges[i]);
	mnl_attr_nest_end(request, nest);
}

static void optional_put(struct nlmsghdr *request, enum lsk_attr type, uint32_t value)
{
	if (value)
		mnl_attr_put_u32(request, type, value);
}

static int configuration_send(struct lsk_session *session, const struct lsk_config *config)
{
	struct nlmsghdr *request = request_begin(session, LSK_CMD_CONFIGURE);

	mnl_attr_put(request, LSK_ATTR_CPUS, sizeof(config->cpus), &config->cpus);
	mnl_attr_put(request, LSK_ATTR_QUIET_CPUS, sizeof(config->quiet_cpus), &config->quiet_cpus);
	lsk_vec_for_each(counter, &config->counters)
		counter_put(request, counter);
	lsk_vec_for_each(pid, &config->pids)
		mnl_attr_put_u32(request, LSK_ATTR_PID, *pid);
	lsk_vec_for_each(tid, &config->tids)
		mnl_attr_put_u32(request, LSK_ATTR_TID, *tid);
	mnl_attr_put_u32(request, LSK_ATTR_RING_BYTES, config->ring_bytes);
	optional_put(request, LSK_ATTR_FLAGS, config->flags);
	optional_put(request, LSK_ATTR_BRANCHES, config->branches | config->skid_branches);
	optional_put(request, LSK_ATTR_KEVENTS, config->kevents);
	optional_put(request, LSK_ATTR_PEBS_BYTES, config->pebs_bytes);
	optional_put(request, LSK_ATTR_MAX_RATE, config->max_rate);
	optional_put(request, LSK_ATTR_MAX_TASKS, config->max_tasks);
	optional_put(request, LSK_ATTR_SNAPSHOT_BYTES, config->snapshot_bytes);
	if (config->trace.flags)
		trace_put(request, &config->trace);
	return lsk_netlink_call(session->link, NULL, NULL);
}

static bool config_needs_pmu(const struct lsk_config *config)
{
	lsk_vec_for_each(counter, &config->counters) {
		if (counter->slot != LSK_SLOT_TIMER)
			return true;
	}
	return config->branches || config->skid_branches || (config->flags & LSK_CAPTURE_LBR_STACK);
}

static void kvm_warn(void)
{
	g_autofree char *users = lsk_file_read_line("/sys/module/kvm_intel/refcnt");

	if (users && strcmp(users, "0") != 0)
		lsk_warn(
			"KVM is in use; precise sampling will end on each CPU that a guest runs on");
}

int lsk_session_configure(struct lsk_session *session, const struct lsk_config *config)
{
	int retries = 0;
	int err;

	if (config->counters.count > LSK_MAX_COUNTERS ||
	    config->pids.count + config->tids.count > LSK_MAX_TARGETS)
		return lsk_fail(LSK_ERR_USAGE, "a capture takes %d counters and %d tasks at most",
				LSK_MAX_COUNTERS, LSK_MAX_TARGETS);
	if (config_needs_pmu(config)) {
		if (lsk_config_uses_pebs(config))
			kvm_warn();
		err = lsk_watchdog_suspend(&session->watchdog);
		if (err)
			return err;
		retries = session->watchdog.guardian ? BUSY_RETRIES : 0;
		lsk_rdpmc_settle(&config->cpus,
				 session->machine.features & LSK_FEATURE_PLACEHOLDER);
	}

	while ((err = configuration_send(session, config)) && errno == EBUSY && retries--)
		usleep(BUSY_RETRY_US);
	if (err && errno == EBUSY)
		return lsk_fail(
			err,
			"%s; 'lowskid doctor' names the holder, and --driver perf can share the PMU with perf",
			lsk_error_message());
	if (!err)
		session->cpus = config->cpus;
	return err;
}

int lsk_session_start(struct lsk_session *session)
{
	request_begin(session, LSK_CMD_START);
	return lsk_netlink_call(session->link, NULL, NULL);
}

int lsk_session_rotate(struct lsk_session *session, unsigned int set)
{
	mnl_attr_put_u8(request_begin(session, LSK_CMD_ROTATE), LSK_ATTR_SET, set);
	return lsk_netlink_call(session->link, NULL, NULL);
}

int lsk_session_stop(struct lsk_session *session)
{
	int err;

	request_begin(session, LSK_CMD_STOP);
	err = lsk_netlink_call(session->link, NULL, NULL);
	if (!err)
		lsk_watchdog_resume(&session->watchdog);
	return err;
}

static int value_visit(const struct nlattr *attr, void *data)
{
	struct lsk_counter_value *value = data;

	switch (mnl_attr_get_type(attr)) {
	case LSK_VALUE_COUNT:
		value->count = lsk_netlink_u64(attr);
		break;
	case LSK_VALUE_ENABLED:
		value->enabled = lsk_netlink_u64(attr);
		break;
	case LSK_VALUE_RUNNING:
		value->running = lsk_netlink_u64(attr);
		break;
	case LSK_VALUE_METRICS:
		lsk_netlink_bytes(attr, value->metrics, sizeof(value->metrics));
		break;
	}
	return MNL_CB_OK;
}

struct reading_cursor {
	struct lsk_cpu_reading *reading;
	size_t values;
};

static int reading_visit(const struct nlattr *attr, void *data)
{
	struct reading_cursor *cursor = data;
	struct lsk_cpu_reading *reading = cursor->reading;

	switch (mnl_attr_get_type(attr)) {
	case LSK_ATTR_STATUS:
		reading->status = lsk_netlink_u32(attr);
		break;
	case LSK_ATTR_LOST:
		lsk_netlink_bytes(attr, reading->lost, sizeof(reading->lost));
		break;
	case LSK_ATTR_VALUE:
		if (cursor->values < LSK_ARRAY_SIZE(reading->values))
			mnl_attr_parse_nested(attr, value_visit,
					      &reading->values[cursor->values++]);
		break;
	}
	return MNL_CB_OK;
}

int lsk_session_read(struct lsk_session *session, int cpu, struct lsk_cpu_reading *reading)
{
	struct reading_cursor cursor = { .reading = reading };

	memset(reading, 0, sizeof(*reading));
	mnl_attr_put_u32(request_begin(session, LSK_CMD_READ), LSK_ATTR_CPU, cpu);
	return lsk_netlink_call(session->link, reading_visit, &cursor);
}

static void reading_add(struct lsk_cpu_reading *total, const struct lsk_cpu_reading *part)
{
	total->status |= part->status;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(total->lost); i++)
		total->lost[i] += part->lost[i];
	lsk_values_add(total->values, part->values, LSK_ARRAY_SIZE(total->values));
}

int lsk_session_read_total(struct lsk_session *session, struct lsk_cpu_reading *total)
{
	struct lsk_cpu_reading part;

	memset(total, 0, sizeof(*total));
	lsk_cpuset_for_each(cpu, &session->cpus) {
		int err = lsk_session_read(session, cpu, &part);

		if (err)
			return err;
		reading_add(total, &part);
	}
	return 0;
}
