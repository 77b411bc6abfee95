// SPDX-License-Identifier: GPL-2.0
/* An event becomes a JSON object of its own fields, and each format is printed from that. */
#include "commands/dump/render.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "format/hardware/ibs.h"

#define NAME_OF(names, i) ((i) < LSK_ARRAY_SIZE(names) ? (names)[i] : NULL)

static const struct kernel_type {
	const char *name;
	const char *arg; /* What the header's argument is, if it is a plain number. */
} kernel_types[] = {
	[LSK_RECORD_THROTTLE] = { "throttle", "paused" },
	[LSK_RECORD_COUNTS] = { "counts", "entries" },
	[LSK_RECORD_IRQ_ENTRY] = { "irq_entry", "irq" },
	[LSK_RECORD_IRQ_EXIT] = { "irq_exit", "irq" },
	[LSK_RECORD_VECTOR_ENTRY] = { "vector_entry", NULL },
	[LSK_RECORD_VECTOR_EXIT] = { "vector_exit", NULL },
	[LSK_RECORD_SOFTIRQ_ENTRY] = { "softirq_entry", "softirq" },
	[LSK_RECORD_SOFTIRQ_EXIT] = { "softirq_exit", "softirq" },
	[LSK_RECORD_NMI] = { "nmi", "ticks" },
	[LSK_RECORD_SWITCH] = { "switch", NULL },
	[LSK_RECORD_WAKEUP] = { "wakeup", "woken" },
	[LSK_RECORD_MIGRATE] = { "migrate", "moved" },
	[LSK_RECORD_FAULT_ENTRY] = { "fault_entry", "error_code" },
	[LSK_RECORD_FAULT_EXIT] = { "fault_exit", "major" },
	[LSK_RECORD_IDLE_ENTRY] = { "idle_entry", "state" },
	[LSK_RECORD_IDLE_EXIT] = { "idle_exit", NULL },
	[LSK_RECORD_SYSCALL_ENTRY] = { "syscall_entry", "number" },
	[LSK_RECORD_SYSCALL_EXIT] = { "syscall_exit", "number" },
	[LSK_RECORD_TLB_FLUSH] = { "tlb_flush", "sent" },
	[LSK_RECORD_IPI_SEND] = { "ipi_send", "to_cpu" },
	[LSK_RECORD_SMI] = { "smi", "count" },
	[LSK_RECORD_FREQUENCY] = { "frequency", "khz" },
	[LSK_RECORD_RUNNING] = { "running", NULL },
	[LSK_RECORD_OWN_WORK] = { "own_work", NULL },
	[LSK_RECORD_OWN_TIMER_END] = { "own_timer_end", NULL },
};

static const char *const vectors[] = {
	[LSK_VECTOR_TIMER] = "timer",
	[LSK_VECTOR_RESCHEDULE] = "reschedule",
	[LSK_VECTOR_CALL_FUNCTION] = "call_function",
	[LSK_VECTOR_CALL_FUNCTION_SINGLE] = "call_function_single",
	[LSK_VECTOR_IRQ_WORK] = "irq_work",
	[LSK_VECTOR_PLATFORM] = "platform",
	[LSK_VECTOR_THERMAL] = "thermal",
	[LSK_VECTOR_THRESHOLD] = "threshold",
	[LSK_VECTOR_DEFERRED_ERROR] = "deferred_error",
	[LSK_VECTOR_APIC_ERROR] = "apic_error",
	[LSK_VECTOR_SPURIOUS] = "spurious",
};

static const char *const switch_reasons[] = {
	[LSK_SWITCH_PREEMPTED] = "preempted", [LSK_SWITCH_SLEEP] = "sleep",
	[LSK_SWITCH_WAIT] = "wait",	      [LSK_SWITCH_IO] = "io",
	[LSK_SWITCH_STOPPED] = "stopped",     [LSK_SWITCH_EXIT] = "exit",
};

static void text_set(json_t *fields, const char *key, const char *text)
{
	json_object_set_new(fields, key, lsk_json_text(text));
}

static void count_set(json_t *fields, const char *key, uint64_t count)
{
	json_object_set_new(fields, key, lsk_json_count(count));
}

static void address_set(json_t *fields, const char *key, uint64_t address)
{
	json_object_set_new(fields, key, lsk_json_address(address));
}

static void flag_set(json_t *fields, const char *key, bool flag)
{
	json_object_set_new(fields, key, json_boolean(flag));
}

/* A hidden task is -1. */
static void id_set(json_t *fields, const char *key, uint32_t id)
{
	json_object_set_new(fields, key, json_integer((int32_t)id));
}

static json_t *frame_to_json(const struct lsk_frame *frame)
{
	g_autofree char *location = lsk_frame_format(frame);
	json_t *json = lsk_json_text(location);

	return json;
}

static json_t *stack_to_json(const struct lsk_stack *stack)
{
	json_t *frames = json_array();

	for (size_t i = 0; i < stack->depth; i++)
		json_array_append_new(frames, frame_to_json(stack->frames[i]));
	if (lsk_stack_marker(stack))
		json_array_append_new(frames, json_string(lsk_stack_marker(stack)));
	return frames;
}

static void place_set(json_t *fields, const char *name, struct lsk_symbols *symbols, uint32_t pid,
		      uint64_t address)
{
	g_autofree char *place =
		address ? lsk_frame_format(lsk_symbols_frame(symbols, pid, address)) : NULL;

	text_set(fields, name, place);
}

static json_t *branches_to_json(struct lsk_symbols *symbols, const struct lsk_event *event)
{
	const struct lsk_sample *sample = &event->sample;
	json_t *branches = json_array();

	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct lsk_branch *branch = &sample->branches[i];
		json_t *fields = json_object();

		address_set(fields, "from", branch->from);
		address_set(fields, "to", branch->to);
		count_set(fields, "cycles", branch->info & LSK_BRANCH_INFO_CYCLES);
		flag_set(fields, "mispredicted", branch->info & LSK_BRANCH_INFO_MISPREDICT);
		place_set(fields, "from_symbol", symbols, event->pid, branch->from);
		place_set(fields, "to_symbol", symbols, event->pid, branch->to);
		json_array_append_new(branches, fields);
	}
	return branches;
}

static void registers_set(json_t *fields, const uint64_t *registers)
{
	static const char *const names[LSK_REGS] = { "rax", "rcx", "rdx", "rbx", "rsp",	   "rbp",
						     "rsi", "rdi", "r8",  "r9",	 "r10",	   "r11",
						     "r12", "r13", "r14", "r15", "rflags", "rip" };

	for (size_t i = 0; i < LSK_REGS; i++)
		address_set(fields, names[i], registers[i]);
}

static void ibs_field_set(void *fields, const char *name, uint64_t value, bool is_address)
{
	(is_address ? address_set : count_set)(fields, name, value);
}

static void memory_set(json_t *fields, const struct lsk_sample *sample)
{
	const struct lsk_access *access = &sample->memory.access;

	address_set(fields, "data_address", sample->memory.address);
	address_set(fields, "data_source", sample->memory.source);
	count_set(fields, "latency", sample->memory.latency);
	if (sample->memory.instruction_latency)
		count_set(fields, "instruction_latency", sample->memory.instruction_latency);
	if (access->level == LSK_LEVEL_UNKNOWN)
		return;
	text_set(fields, "level", lsk_level_name(access->level));
	flag_set(fields, "store", access->store);
	flag_set(fields, "hitm", access->hitm);
	flag_set(fields, "tlb_miss", access->tlb_miss);
	flag_set(fields, "locked", access->locked);
}

static json_t *rises_to_json(const struct lsk_description *description,
			     const struct lsk_event *event)
{
	const struct lsk_described_cpu *cpu = lsk_description_cpu(description, event->cpu);
	const struct lsk_rises *rises = event->sample.rises;
	json_t *counters = json_array();

	for (size_t i = 0; cpu && i < description->nr_counters; i++) {
		const struct lsk_described_counter *counter = &description->counters[i];
		unsigned int index = lsk_reading_index(counter->slot, counter->metric);

		if (counter->samples || !lsk_described_counter_is_on(counter, cpu->core_type) ||
		    !(rises->known >> index & 1))
			continue;
		json_array_append_new(counters,
				      json_pack("{s:o, s:I}", "name", lsk_json_text(counter->name),
						"rise", (json_int_t)llround(rises->values[index])));
	}
	return counters;
}

static void sample_describe(const struct lsk_dump *dump, const struct lsk_event *event,
			    json_t *fields)
{
	const struct lsk_stack *stack = lsk_symbols_stack(dump->reader->symbols, event);
	const struct lsk_sample *sample = &event->sample;

	if (event->type == LSK_EVENT_SAMPLE) {
		text_set(fields, "event", dump->reader->description->events[sample->event].name);
		count_set(fields, "period", sample->period);
		flag_set(fields, "precise", sample->exact);
	}
	address_set(fields, "ip", sample->ip);
	text_set(fields, "symbol", stack->frames[0]->symbol->name);
	text_set(fields, "dso", stack->frames[0]->symbol->object->name);
	if (sample->retire_latency)
		count_set(fields, "retire_latency", sample->retire_latency);
	if (sample->has_memory)
		memory_set(fields, sample);
	lsk_ibs_visit(sample, ibs_field_set, fields);
	if (sample->registers)
		registers_set(fields, sample->registers);
	json_object_set_new(fields, "stack", stack_to_json(stack));
	if (sample->nr_branches)
		json_object_set_new(fields, "branches",
				    branches_to_json(dump->reader->symbols, event));
	if (sample->rises)
		json_object_set_new(fields, "counters",
				    rises_to_json(dump->reader->description, event));
}

static void kernel_event_describe(const struct lsk_dump *dump, const struct lsk_kernel_event *event,
				  json_t *fields)
{
	const union {
		struct lsk_record_switch change;
		struct lsk_record_wakeup wakeup;
		struct lsk_record_migrate migrate;
		struct lsk_record_fault fault;
		struct lsk_record_smi smi;
		struct lsk_record_frequency frequency;
	} *record = (const void *)event->record;

	if (kernel_types[event->type].arg &&
	    (event->type != LSK_RECORD_FAULT_ENTRY || event->arg != LSK_FAULT_CODE_UNKNOWN))
		count_set(fields, kernel_types[event->type].arg, event->arg);

	switch (event->type) {
	case LSK_RECORD_IRQ_ENTRY:
	case LSK_RECORD_IRQ_EXIT:
		text_set(fields, "name",
			 lsk_description_irq(dump->reader->description, event->arg));
		break;
	case LSK_RECORD_VECTOR_ENTRY:
	case LSK_RECORD_VECTOR_EXIT:
		text_set(fields, "name", NAME_OF(vectors, event->arg));
		break;
	case LSK_RECORD_NMI:
		flag_set(fields, "own", event->flags & LSK_NMI_OWN);
		break;
	case LSK_RECORD_SWITCH:
		text_set(fields, "reason", NAME_OF(switch_reasons, event->flags));
		id_set(fields, "next_pid", record->change.next_pid);
		id_set(fields, "next_tid", record->change.next_tid);
		break;
	case LSK_RECORD_WAKEUP:
		id_set(fields, "waker", record->wakeup.waker);
		count_set(fields, "last_cpu", record->wakeup.cpu);
		flag_set(fields, "from_irq", event->flags & LSK_WAKEUP_FROM_IRQ);
		flag_set(fields, "new", event->flags & LSK_WAKEUP_NEW);
		break;
	case LSK_RECORD_MIGRATE:
		count_set(fields, "from_cpu", record->migrate.from_cpu);
		count_set(fields, "to_cpu", record->migrate.to_cpu);
		break;
	case LSK_RECORD_FAULT_ENTRY:
	case LSK_RECORD_FAULT_EXIT:
		address_set(fields, "address", record->fault.address);
		address_set(fields, "ip", record->fault.ip);
		break;
	case LSK_RECORD_SMI:
		count_set(fields, "since", record->smi.since);
		break;
	case LSK_RECORD_FREQUENCY:
		count_set(fields, "of_cpu", record->frequency.cpu);
		break;
	default:
		break;
	}
}

static void mmap_describe(const struct lsk_event *event, json_t *fields)
{
	char hex[2 * LSK_BUILD_ID_MAX + 1];

	for (size_t i = 0; i < event->mmap.build_id_size; i++)
		snprintf(hex + 2 * i, 3, "%02x", event->mmap.build_id[i]);
	address_set(fields, "start", event->mmap.start);
	address_set(fields, "size", event->mmap.size);
	address_set(fields, "offset", event->mmap.offset);
	text_set(fields, "build_id", event->mmap.build_id_size ? hex : NULL);
	text_set(fields, "path", event->mmap.path);
}

static void stamp_describe(const struct lsk_stamp_event *stamp, json_t *fields)
{
	static const char *const kinds[] = {
		[LSK_ENTRY_BEGIN] = "begin",   [LSK_ENTRY_STAGE] = "stage",
		[LSK_ENTRY_END] = "end",       [LSK_ENTRY_TAG] = "tag",
		[LSK_ENTRY_ARRIVAL] = "begin", [LSK_ENTRY_CANCEL] = "cancel",
		[LSK_ENTRY_GAP] = "gap",
	};
	const struct lsk_stamp_thread *thread = stamp->thread;
	unsigned int index = stamp->index;

	text_set(fields, "kind", NAME_OF(kinds, stamp->kind));
	if (stamp->kind == LSK_ENTRY_GAP) {
		count_set(fields, "since", stamp->values[0]);
		count_set(fields, "count", stamp->values[1]);
		return;
	}
	/* An id may use all 64 bits, which JSON's numbers do not keep. */
	json_object_set_new(fields, "message", json_sprintf("%" PRIu64, stamp->id));
	if (stamp->kind == LSK_ENTRY_STAGE || stamp->kind == LSK_ENTRY_END) {
		text_set(fields, "stage", index < thread->nr_stages ? thread->stages[index] : NULL);
	} else if (stamp->kind == LSK_ENTRY_TAG) {
		text_set(fields, "tag",
			 index < thread->nr_tags ? thread->tags[index].declaration : NULL);
		json_object_set_new(fields, "value", json_sprintf("%" PRIu64, stamp->values[0]));
	} else if (stamp->kind == LSK_ENTRY_ARRIVAL) {
		count_set(fields, "arrived", stamp->values[0]);
	}
}

/* What the counters rose by in the pass that the stamp ends. */
static void pass_describe(const struct lsk_stamped_message *message,
			  const struct lsk_stamp_event *stamp, json_t *fields)
{
	const struct lsk_stamp_thread *thread = stamp->thread;
	json_t *counters;

	if (!message || (stamp->kind != LSK_ENTRY_STAGE && stamp->kind != LSK_ENTRY_END) ||
	    !message->steps.count ||
	    !(message->steps.items[message->steps.count - 1].flags & LSK_STEP_COUNTED))
		return;
	counters = json_array();
	for (size_t i = 0; i < thread->nr_counters; i++) {
		json_t *counter = json_object();

		text_set(counter, "name", thread->counters[i]);
		count_set(counter, "rise",
			  message->counts.items[message->counts.count - thread->nr_counters + i]);
		json_array_append_new(counters, counter);
	}
	json_object_set_new(fields, "counters", counters);
}

/* Returns the name of its type. */
static const char *event_describe(const struct lsk_dump *dump, const struct lsk_event *event,
				  json_t *fields)
{
	switch (event->type) {
	case LSK_EVENT_SAMPLE:
	case LSK_EVENT_BLOCK:
		sample_describe(dump, event, fields);
		return event->type == LSK_EVENT_SAMPLE ? "sample" : "block";
	case LSK_EVENT_KERNEL:
		kernel_event_describe(dump, &event->kernel, fields);
		return kernel_types[event->kernel.type].name;
	case LSK_EVENT_LOST:
		text_set(fields, "cause", lsk_loss_name(event->lost.cause));
		count_set(fields, "count", event->lost.count);
		return "lost";
	case LSK_EVENT_MMAP:
		mmap_describe(event, fields);
		return "mmap";
	case LSK_EVENT_COMM:
		flag_set(fields, "exec", event->comm.exec);
		return "comm";
	case LSK_EVENT_FORK:
		id_set(fields, "parent_pid", event->fork.parent_pid);
		id_set(fields, "parent_tid", event->fork.parent_tid);
		return "fork";
	case LSK_EVENT_GAP:
		return "window_end";
	case LSK_EVENT_STAMP:
		stamp_describe(event->stamp, fields);
		pass_describe(dump->message, event->stamp, fields);
		return "stamp";
	case LSK_EVENT_EXIT:
		break;
	}
	return "exit";
}

static void scalar_print(const json_t *value, FILE *out)
{
	if (json_is_string(value))
		fputs(json_string_value(value), out);
	else
		json_dumpf(value, out, JSON_ENCODE_ANY);
}

/* " key=value" for each field that is not an array. */
static void scalars_print(json_t *fields, FILE *out)
{
	const char *key;
	json_t *value;

	json_object_foreach(fields, key, value) {
		if (json_is_array(value) || json_is_null(value))
			continue;
		fprintf(out, " %s=", key);
		scalar_print(value, out);
	}
}

static void text_print(json_t *head, json_t *fields, FILE *out)
{
	uint64_t ns = json_integer_value(json_object_get(head, "ns"));
	int cpu = json_integer_value(json_object_get(head, "cpu"));
	json_t *item;
	size_t i;

	fprintf(out, "%6" PRIu64 ".%09" PRIu64, ns / 1000000000, ns % 1000000000);
	if (cpu < 0)
		fputs("      ", out);
	else
		fprintf(out, " [%03d]", cpu);
	fprintf(out, " %15s %7lld/%-7lld %s", json_string_value(json_object_get(head, "comm")),
		json_integer_value(json_object_get(head, "pid")),
		json_integer_value(json_object_get(head, "tid")),
		json_string_value(json_object_get(head, "type")));
	scalars_print(fields, out);
	fputc('\n', out);

	json_array_foreach(json_object_get(fields, "stack"), i, item)
		fprintf(out, "\t%s\n", json_string_value(item));
	json_array_foreach(json_object_get(fields, "branches"), i, item) {
		fputs("\tbranch", out);
		scalars_print(item, out);
		fputc('\n', out);
	}
	json_array_foreach(json_object_get(fields, "counters"), i, item) {
		fputs("\tcounter", out);
		scalars_print(item, out);
		fputc('\n', out);
	}
}

/* The fields with a column of their own. The last column has the rest, as JSON. */
static const char *const columns[] = { "time", "ns",	"cpu",	  "pid", "tid",	   "comm",
				       "type", "event", "period", "ip",	 "symbol", "dso" };

static void csv_print(json_t *fields, FILE *out)
{
	char *rest;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++) {
		const json_t *value = json_object_get(fields, columns[i]);

		if (json_is_string(value))
			lsk_csv_print_text(out, json_string_value(value));
		else if (value)
			scalar_print(value, out);
		fputc(',', out);
		json_object_del(fields, columns[i]);
	}
	rest = json_dumps(fields, JSON_COMPACT);
	lsk_csv_print_text(out, rest ?: "");
	fputc('\n', out);
	free(rest);
}

void lsk_dump_event(const struct lsk_dump *dump, const struct lsk_event *event)
{
	const char *comm = event->type == LSK_EVENT_STAMP ? event->stamp->thread->name : NULL;
	json_t *head = json_object(), *fields = json_object();
	const char *type = event_describe(dump, event, fields);

	count_set(head, "time", event->time);
	count_set(head, "ns",
		  event->time ? lsk_stream_time_to_ns(dump->reader->stream, event->time) : 0);
	id_set(head, "cpu", event->cpu);
	id_set(head, "pid", event->pid);
	id_set(head, "tid", event->tid);
	text_set(head, "comm", comm ?: lsk_symbols_thread_name(dump->reader->symbols, event->tid));
	text_set(head, "type", type);

	if (dump->format == LSK_OUTPUT_TEXT) {
		text_print(head, fields, dump->out);
	} else if (dump->format == LSK_OUTPUT_CSV) {
		json_object_update(head, fields);
		csv_print(head, dump->out);
	} else {
		json_object_update(head, fields);
		json_dumpf(head, dump->out, JSON_COMPACT);
		fputc('\n', dump->out);
	}
	json_decref(fields);
	json_decref(head);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct lsk_dump *dump = context;

	if (event->type == LSK_EVENT_STAMP && event->stamp->kind == LSK_ENTRY_RING)
		return;
	if (event->type == LSK_EVENT_STAMP)
		dump->message = lsk_assembler_add(&dump->assembler, event->stamp);
	if (lsk_filter_has_event(lsk_reader_filter(dump->reader), event))
		lsk_dump_event(dump, event);
	if (ferror(dump->out))
		lsk_reader_abort(dump->reader,
				 lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m"));
}

int lsk_dump_print(struct lsk_dump *dump, unsigned int events)
{
	int err;

	if (dump->format == LSK_OUTPUT_CSV) {
		for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
			fprintf(dump->out, "%s,", columns[i]);
		fputs("details\n", dump->out);
	}
	lsk_assembler_init(&dump->assembler);
	err = lsk_reader_visit(dump->reader, events, event_take, dump);
	lsk_assembler_free(&dump->assembler);
	return err;
}
