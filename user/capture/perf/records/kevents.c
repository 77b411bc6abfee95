// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/kevents.h"

#include <string.h>
#include <sys/stat.h>

#include "capture/perf/records/samples.h"
#include "pmu/software.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU

/* In a raw record's common_flags: a hard or soft interrupt, or an NMI. */
#define FLAGS_IN_INTERRUPT 0x58

/* sched_switch's prev_state. */
#define STATE_ASLEEP	      0xff
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_STOPPED	      0x0c
#define STATE_DEAD	      0x30

/* tlb_flush's reason. */
#define TLB_REMOTE_SHOOTDOWN 1
#define TLB_REMOTE_SEND_IPI  4

#define IDLE_EXIT_STATE UINT32_MAX

struct lsk_perf_kevent {
	const char *name;
	uint32_t kind; /* LSK_KEVENT_* */
	enum lsk_record_type type;
	/* The first gives the record's arg. Without any, that is @arg. */
	const char *fields[LSK_PERF_KEVENT_FIELDS];
	uint32_t arg;
	bool is_optional; /* It depends on the kernel's version or configuration. */
};

/* clang-format off */
#define VECTOR_EDGE(name, type, vector) \
	{ "irq_vectors:" name, LSK_KEVENT_IRQ, type, .arg = (vector), .is_optional = true }
#define VECTOR(name, vector) \
	VECTOR_EDGE(name "_entry", LSK_RECORD_VECTOR_ENTRY, vector), \
	VECTOR_EDGE(name "_exit", LSK_RECORD_VECTOR_EXIT, vector)

/* The kernel does not let perf sample the end of irq_work, which perf's own wake-ups use. */
static const struct lsk_perf_kevent tracepoints[] = {
	{ "sched:sched_switch", LSK_KEVENT_SCHED, LSK_RECORD_SWITCH, .fields = { "prev_state", "next_pid" } },
	{ "sched:sched_waking", LSK_KEVENT_SCHED, LSK_RECORD_WAKEUP,
	  .fields = { "pid", "target_cpu", "common_flags" } },
	{ "sched:sched_wakeup_new", LSK_KEVENT_SCHED, LSK_RECORD_WAKEUP,
	  { "pid", "target_cpu", "common_flags" }, .arg = LSK_WAKEUP_NEW },
	{ "sched:sched_migrate_task", LSK_KEVENT_SCHED, LSK_RECORD_MIGRATE,
	  .fields = { "pid", "orig_cpu", "dest_cpu" } },

	{ "irq:irq_handler_entry", LSK_KEVENT_IRQ, LSK_RECORD_IRQ_ENTRY, .fields = { "irq" } },
	{ "irq:irq_handler_exit", LSK_KEVENT_IRQ, LSK_RECORD_IRQ_EXIT, .fields = { "irq" } },
	{ "irq:softirq_entry", LSK_KEVENT_IRQ, LSK_RECORD_SOFTIRQ_ENTRY, .fields = { "vec" } },
	{ "irq:softirq_exit", LSK_KEVENT_IRQ, LSK_RECORD_SOFTIRQ_EXIT, .fields = { "vec" } },
	VECTOR("local_timer", LSK_VECTOR_TIMER),
	VECTOR("reschedule", LSK_VECTOR_RESCHEDULE),
	VECTOR("call_function", LSK_VECTOR_CALL_FUNCTION),
	VECTOR("call_function_single", LSK_VECTOR_CALL_FUNCTION_SINGLE),
	VECTOR("x86_platform_ipi", LSK_VECTOR_PLATFORM),
	VECTOR("thermal_apic", LSK_VECTOR_THERMAL),
	VECTOR("threshold_apic", LSK_VECTOR_THRESHOLD),
	VECTOR("deferred_error_apic", LSK_VECTOR_DEFERRED_ERROR),
	{ "timer:hrtimer_expire_exit", LSK_KEVENT_IRQ, LSK_RECORD_OWN_TIMER_END, .is_optional = true },
	{ "nmi:nmi_handler", LSK_KEVENT_IRQ, LSK_RECORD_NMI, { "delta_ns", "handled" }, .is_optional = true },
	{ "tlb:tlb_flush", LSK_KEVENT_IRQ, LSK_RECORD_TLB_FLUSH, { "reason" }, .is_optional = true },
	{ "ipi:ipi_send_cpu", LSK_KEVENT_IRQ, LSK_RECORD_IPI_SEND, { "cpu" }, .is_optional = true },

	{ "power:cpu_idle", LSK_KEVENT_IDLE, LSK_RECORD_IDLE_ENTRY, .fields = { "state" } },
	{ "power:cpu_frequency", LSK_KEVENT_FREQUENCY, LSK_RECORD_FREQUENCY, .fields = { "state", "cpu_id" } },
	{ "raw_syscalls:sys_enter", LSK_KEVENT_SYSCALL, LSK_RECORD_SYSCALL_ENTRY, .fields = { "id" } },
	{ "raw_syscalls:sys_exit", LSK_KEVENT_SYSCALL, LSK_RECORD_SYSCALL_EXIT, .fields = { "id" } },
};

/* The kernel counts the first as a fault begins, and one of the others when it has been served. */
static const struct lsk_perf_kevent faults[] = {
	{ "page-faults", LSK_KEVENT_FAULT, LSK_RECORD_FAULT_ENTRY, .arg = LSK_FAULT_CODE_UNKNOWN },
	{ "minor-faults", LSK_KEVENT_FAULT, LSK_RECORD_FAULT_EXIT, .arg = 0 },
	{ "major-faults", LSK_KEVENT_FAULT, LSK_RECORD_FAULT_EXIT, .arg = 1 },
};
/* clang-format on */

uint32_t lsk_perf_kevents_allowed(uint32_t kevents)
{
	uint32_t allowed = LSK_KEVENT_SCHED | LSK_KEVENT_FAULT;

	if (lsk_perf_allows(LSK_PERF_KERNEL_MODE))
		allowed |= LSK_KEVENT_STACKS;
	if (lsk_perf_allows(LSK_PERF_TRACEPOINTS))
		allowed |= LSK_KEVENT_IRQ | LSK_KEVENT_IDLE | LSK_KEVENT_SYSCALL |
			   LSK_KEVENT_FREQUENCY;
	return kevents & allowed;
}

static bool ids_are_global(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE;
}

bool lsk_perf_kevents_have_wakeups(void)
{
	return lsk_perf_allows(LSK_PERF_TRACEPOINTS) && ids_are_global();
}

static int tracepoint_add(struct lsk_perf_evlist *list, const struct lsk_perf_kevent *kevent)
{
	struct lsk_perf_evsel *evsel;
	uint64_t id;
	int err = lsk_tracepoint_id(kevent->name, &id);

	if (err)
		return kevent->is_optional ? 0 : LSK_ERR_UNSUPPORTED;
	evsel = lsk_perf_evlist_add_sampler(list, LSK_PERF_KEVENT, kevent->name, id);
	evsel->kevent = kevent;
	evsel->attr.type = PERF_TYPE_TRACEPOINT;
	evsel->attr.sample_type |= kevent->fields[0] ? PERF_SAMPLE_RAW : 0;
	evsel->is_whole_cpu |= kevent->kind != LSK_KEVENT_SYSCALL;
	for (size_t i = 0; !err && i < LSK_PERF_KEVENT_FIELDS && kevent->fields[i]; i++)
		err = lsk_tracepoint_field(kevent->name, kevent->fields[i], &evsel->offsets[i]);
	return err;
}

static bool tracepoint_is_wanted(const struct lsk_perf_kevent *kevent,
				 const struct lsk_config *config)
{
	if (!(config->kevents & kevent->kind))
		return false;
	if (kevent->type == LSK_RECORD_WAKEUP || kevent->type == LSK_RECORD_MIGRATE)
		return lsk_perf_kevents_have_wakeups();
	if (kevent->type == LSK_RECORD_OWN_TIMER_END && !lsk_config_has_timer(config))
		return false;
	return lsk_perf_allows(LSK_PERF_TRACEPOINTS);
}

static void switches_add(struct lsk_perf_evlist *list)
{
	struct lsk_perf_evsel *evsel =
		lsk_perf_evlist_add(list, LSK_PERF_SWITCHES, "the event for context switches");

	evsel->is_whole_cpu = lsk_perf_allows(LSK_PERF_WHOLE_CPUS);
	evsel->attr.context_switch = 1;
	evsel->attr.task = 1;
	evsel->attr.comm = 1;
}

int lsk_perf_kevents_add(struct lsk_perf_evlist *list)
{
	uint32_t kevents = list->config->kevents;
	struct lsk_perf_evsel *evsel;
	int err = 0;

	if (kevents & LSK_KEVENT_SCHED)
		switches_add(list);
	if (kevents & LSK_KEVENT_STACKS) {
		evsel = lsk_perf_evlist_add_sampler(list, LSK_PERF_BLOCK, "context-switches",
						    PERF_COUNT_SW_CONTEXT_SWITCHES);
		lsk_perf_sample_configure(&evsel->attr, list->config, NULL);
	}
	for (size_t i = 0; (kevents & LSK_KEVENT_FAULT) && i < LSK_ARRAY_SIZE(faults); i++) {
		evsel = lsk_perf_evlist_add_sampler(
			list, LSK_PERF_KEVENT, faults[i].name,
			lsk_software_event_find(faults[i].name)->config);
		evsel->kevent = &faults[i];
		evsel->attr.sample_type |= PERF_SAMPLE_ADDR;
	}
	for (size_t i = 0; !err && i < LSK_ARRAY_SIZE(tracepoints); i++) {
		if (tracepoint_is_wanted(&tracepoints[i], list->config))
			err = tracepoint_add(list, &tracepoints[i]);
	}
	return err;
}

bool lsk_perf_kevent_is_cross_call(const struct lsk_perf_kevent *kevent)
{
	return (kevent->type == LSK_RECORD_VECTOR_ENTRY ||
		kevent->type == LSK_RECORD_VECTOR_EXIT) &&
	       kevent->arg == LSK_VECTOR_CALL_FUNCTION_SINGLE;
}

void lsk_perf_kevents_set_task(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
			       struct lsk_thread_id task, uint64_t since)
{
	struct lsk_record_task *record = lsk_perf_output_add(
		output, (struct lsk_record){ .type = LSK_RECORD_RUNNING }, sizeof(*record));

	record->tsc = since;
	record->pid = task.pid;
	record->tid = task.tid;
	kevents->knows_task = true;
	kevents->task = task;
}

/* The low half of each field is all that a record has room for. */
static void fields_read(const struct lsk_perf_evsel *evsel,
			const struct lsk_perf_sample_head *sample,
			uint32_t values[LSK_PERF_KEVENT_FIELDS])
{
	/* After its size. */
	const char *raw = (const char *)sample->rest + sizeof(uint32_t);

	for (size_t i = 0; i < LSK_PERF_KEVENT_FIELDS && evsel->kevent->fields[i]; i++)
		memcpy(&values[i], raw + evsel->offsets[i], sizeof(values[i]));
}

void lsk_perf_kevents_write(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
			    const struct lsk_perf_evsel *evsel,
			    const struct lsk_perf_sample_head *sample)
{
	uint32_t values[LSK_PERF_KEVENT_FIELDS] = { evsel->kevent->arg };
	struct lsk_record head = { .type = evsel->kevent->type };
	struct lsk_record_frequency *frequency;
	struct lsk_record_migrate *migrate;
	struct lsk_record_wakeup *wakeup;
	struct lsk_record_fault *fault;

	fields_read(evsel, sample, values);
	head.arg = values[0];
	switch (head.type) {
	case LSK_RECORD_SWITCH:
		kevents->has_tracepoint = true;
		kevents->previous_state = values[0];
		kevents->next_is_idle = !values[1];
		return;
	case LSK_RECORD_WAKEUP:
		head.flags = evsel->kevent->arg |
			     (values[2] & FLAGS_IN_INTERRUPT ? LSK_WAKEUP_FROM_IRQ : 0);
		wakeup = lsk_perf_output_add(output, head, sizeof(*wakeup));
		wakeup->waker = sample->thread.tid;
		wakeup->cpu = values[1];
		return;
	case LSK_RECORD_MIGRATE:
		if (values[1] == values[2])
			return;
		migrate = lsk_perf_output_add(output, head, sizeof(*migrate));
		migrate->from_cpu = values[1];
		migrate->to_cpu = values[2];
		return;
	case LSK_RECORD_FAULT_ENTRY:
	case LSK_RECORD_FAULT_EXIT:
		fault = lsk_perf_output_add(output, head, sizeof(*fault));
		fault->address = sample->rest[0];
		fault->ip = sample->ip;
		return;
	case LSK_RECORD_FREQUENCY:
		frequency = lsk_perf_output_add(output, head, sizeof(*frequency));
		frequency->cpu = values[1];
		frequency->reserved = 0;
		return;
	case LSK_RECORD_NMI:
		/* Every handler is called for every NMI. */
		if (!values[1])
			return;
		head.arg = lsk_perf_ticks(values[0], output->tsc_khz);
		head.flags = kevents->nmi_is_own ? LSK_NMI_OWN : 0;
		kevents->nmi_is_own = false;
		break;
	case LSK_RECORD_OWN_TIMER_END:
		/* Every timer's end is traced, and timers do not nest: ours is the first after a sample. */
		if (!kevents->timer_is_own)
			return;
		kevents->timer_is_own = false;
		break;
	case LSK_RECORD_TLB_FLUSH:
		if (values[0] != TLB_REMOTE_SHOOTDOWN && values[0] != TLB_REMOTE_SEND_IPI)
			return;
		head.arg = values[0] == TLB_REMOTE_SHOOTDOWN ? LSK_TLB_SHOOTDOWN_RECEIVED :
							       LSK_TLB_SHOOTDOWN_SENT;
		break;
	case LSK_RECORD_IDLE_ENTRY:
		if (values[0] == IDLE_EXIT_STATE)
			head = (struct lsk_record){ .type = LSK_RECORD_IDLE_EXIT };
		break;
	}
	lsk_perf_output_add_timed(output, head);
}

static void switch_add(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
		       uint32_t tid, enum lsk_switch_reason reason, struct lsk_thread_id next)
{
	struct lsk_record_switch *record = lsk_perf_output_add(
		output, (struct lsk_record){ LSK_RECORD_SWITCH, reason, .arg = tid },
		sizeof(*record));

	record->next_pid = next.pid;
	record->next_tid = next.tid;
	kevents->knows_task = true;
	kevents->task = next;
	kevents->has_tracepoint = false;
}

static enum lsk_switch_reason switch_reason(const struct lsk_perf_kevents *kevents, uint16_t misc,
					    uint32_t tid)
{
	uint32_t state = kevents->previous_state;

	if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		return LSK_SWITCH_PREEMPTED;
	if (!kevents->has_tracepoint)
		return tid == kevents->exiting_tid ? LSK_SWITCH_EXIT : LSK_SWITCH_SLEEP;
	if (!(state & STATE_ASLEEP))
		return LSK_SWITCH_PREEMPTED;
	if (state & STATE_DEAD)
		return LSK_SWITCH_EXIT;
	if (state & STATE_STOPPED)
		return LSK_SWITCH_STOPPED;
	return state & STATE_UNINTERRUPTIBLE ? LSK_SWITCH_WAIT : LSK_SWITCH_SLEEP;
}

/* Both sides of the switch have a record, and the first names both tasks. */
static void cpu_switch_write(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
			     const struct perf_event_header *record, uint32_t tid)
{
	const struct lsk_thread_id hidden = { LSK_ID_HIDDEN, LSK_ID_HIDDEN };
	struct lsk_thread_id next = *(const struct lsk_thread_id *)(record + 1);

	/* A task that has been reaped has no id left, and one of another namespace has 0. */
	if (kevents->knows_task && (tid == LSK_ID_HIDDEN || !tid))
		tid = kevents->task.tid;
	if (!next.tid && kevents->has_tracepoint && !kevents->next_is_idle)
		next = hidden;
	switch_add(kevents, output, tid, switch_reason(kevents, record->misc, tid), next);
}

void lsk_perf_kevents_write_switch(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
				   const struct lsk_perf_evsel *evsel,
				   const struct perf_event_header *record)
{
	const struct lsk_thread_id hidden = { LSK_ID_HIDDEN, LSK_ID_HIDDEN };
	struct lsk_thread_id task = lsk_perf_record_origin(record).thread;
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	switch (record->type) {
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (is_out)
			cpu_switch_write(kevents, output, record, task.tid);
		break;
	case PERF_RECORD_SWITCH:
		if (is_out)
			switch_add(kevents, output, task.tid,
				   switch_reason(kevents, record->misc, task.tid), hidden);
		else
			switch_add(kevents, output, LSK_ID_HIDDEN, LSK_SWITCH_PREEMPTED, task);
		break;
	case PERF_RECORD_EXIT:
		/* A task's own events are gone before its last switch. */
		if (evsel->is_whole_cpu)
			kevents->exiting_tid = task.tid;
		else
			switch_add(kevents, output, task.tid, LSK_SWITCH_EXIT, hidden);
		break;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			lsk_perf_kevents_set_task(kevents, output, task, output->time);
		break;
	}
}
