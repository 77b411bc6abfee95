// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/samples.h"

#include <asm/perf_regs.h>

#include "format/hardware/ibs.h"

#define WORD sizeof(uint64_t)

/* From AX to FLAGS, and from R8 to R15. */
#define GENERAL_REGISTERS (((1ULL << (PERF_REG_X86_FLAGS + 1)) - 1) | 0xffULL << PERF_REG_X86_R8)
/* A record's size has 16 bits. */
#define MAX_SNAPSHOT_BYTES 65528

static void stacks_configure(struct perf_event_attr *attr, const struct lsk_config *config,
			     bool wants_kernel)
{
	bool wants_user = config->flags & LSK_CAPTURE_FP_STACK;

	if (wants_kernel || wants_user) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = !wants_kernel;
		attr->exclude_callchain_user = !wants_user;
	}
	if (config->flags & LSK_CAPTURE_USER_SNAPSHOT) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = GENERAL_REGISTERS;
		attr->sample_stack_user = LSK_MIN(config->snapshot_bytes, MAX_SNAPSHOT_BYTES);
	}
	if (!(config->flags & LSK_CAPTURE_LBR_STACK))
		return;
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
				   PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
	/* Where a sample in the kernel left user mode. */
	if (wants_kernel) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 1ULL << PERF_REG_X86_IP;
	}
}

void lsk_perf_sample_configure(struct perf_event_attr *attr, const struct lsk_config *config,
			       const struct lsk_counter *counter)
{
	bool is_pebs = counter && attr->precise_ip;
	uint32_t branches = config->branches | (is_pebs ? config->skid_branches : 0);

	stacks_configure(attr, config, !counter || (config->flags & LSK_CAPTURE_KERNEL_STACK));
	if (counter && branches) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = lsk_perf_branches_encode(branches);
	}
	if (counter && lsk_counter_is_ibs(counter))
		attr->sample_type |= PERF_SAMPLE_RAW;
	/* Or older kernels give a PEBS record's address with the registers of its interrupt. */
	if (is_pebs && (config->flags & (LSK_CAPTURE_REGISTERS | LSK_CAPTURE_LIVE_STACK))) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = GENERAL_REGISTERS;
		attr->sample_stack_user =
			LSK_MIN(attr->sample_stack_user, LSK_PERF_MAX_PRECISE_SNAPSHOT_BYTES);
	}
	if (is_pebs && config->needs_retire_latency)
		attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	if (!counter || !(config->flags & LSK_CAPTURE_MEMORY))
		return;
	if (is_pebs)
		attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC;
	if (is_pebs || lsk_counter_is_software(counter))
		attr->sample_type |= PERF_SAMPLE_ADDR;
}

/* Returns where @size more bytes may follow those of @bytes. */
static void *part_add(struct lsk_perf_output *output, struct lsk_record head, const void *bytes,
		      size_t size, size_t more)
{
	struct lsk_record *part = lsk_perf_output_add_part(output, head, WORD + size + more);

	return mempcpy(part + 1, bytes, size);
}

static void stack_add(struct lsk_perf_output *output, enum lsk_part_type type, bool is_cut,
		      const uint64_t *stack, size_t depth)
{
	if (depth)
		part_add(output,
			 (struct lsk_record){ type, is_cut ? LSK_PART_CUT : 0, .arg = depth },
			 stack, depth * WORD, 0);
}

static void snapshot_add(struct lsk_perf_output *output, const struct lsk_user_snapshot *snapshot)
{
	size_t size = snapshot->size / WORD * WORD;
	struct lsk_record head = { LSK_PART_USER_SNAPSHOT, .arg = size };
	void *stack;

	head.flags = (snapshot->cut ? LSK_PART_CUT : 0) | (snapshot->i386 ? LSK_PART_I386 : 0);
	stack = part_add(output, head, snapshot->registers, sizeof(snapshot->registers), size);
	if (size)
		memcpy(stack, snapshot->stack, size);
}

static void parts_add(struct lsk_perf_samples *samples, struct lsk_perf_output *output,
		      const struct lsk_sample *sample)
{
	const struct lsk_perf_sample *storage = &samples->storage;
	const struct lsk_part_memory memory = { sample->memory.address, sample->memory.source,
						sample->memory.latency,
						storage->instruction_latency };
	const struct lsk_record branches = { LSK_PART_BRANCHES,
					     sample->exact && samples->pebs_has_branches ?
						     LSK_PART_RETIRED :
						     0,
					     .arg = sample->nr_branches };

	stack_add(output, LSK_PART_KERNEL_STACK, sample->kernel_stack_cut, sample->kernel_stack,
		  sample->nr_kernel_stack);
	stack_add(output, LSK_PART_USER_STACK, false, sample->user_stack, sample->nr_user_stack);
	if (sample->snapshot)
		snapshot_add(output, sample->snapshot);
	else if (storage->snapshot.valid && lsk_address_is_kernel(sample->ip))
		stack_add(output, LSK_PART_USER_STACK, false,
			  &storage->snapshot.registers[LSK_REG_IP], 1);
	if (sample->branches)
		part_add(output, branches, sample->branches,
			 sample->nr_branches * sizeof(*sample->branches), 0);
	if (sample->has_memory)
		part_add(output, (struct lsk_record){ .type = LSK_PART_MEMORY }, &memory,
			 sizeof(memory), 0);
	if (sample->retire_latency)
		lsk_perf_output_add_part(output,
					 (struct lsk_record){ LSK_PART_RETIRE_LATENCY,
							      .arg = sample->retire_latency },
					 WORD);
	if (storage->registers.valid && (output->list->config->flags & LSK_CAPTURE_REGISTERS))
		part_add(output, (struct lsk_record){ .type = LSK_PART_REGISTERS },
			 storage->registers.registers, sizeof(storage->registers.registers), 0);
}

union ibs {
	struct lsk_ibs_op op;
	struct lsk_ibs_fetch fetch;
};

/* The raw data is the unit's capabilities, and then its registers in the order of ours. */
static bool ibs_take(union ibs *ibs, struct lsk_cursor raw, const struct lsk_counter *counter,
		     const struct lsk_config *config, uint64_t interrupt_ip)
{
	uint64_t ip;

	*ibs = (union ibs){ 0 };
	lsk_cursor_u32(&raw);
	if (raw.left)
		memcpy(ibs, raw.at, LSK_MIN(raw.left, sizeof(*ibs)));
	if (counter->slot == LSK_SLOT_IBS_FETCH) {
		ip = ibs->fetch.ip;
	} else {
		if (!lsk_ibs_op_filter(&ibs->op, counter->extra, config->flags & LSK_CAPTURE_MEMORY,
				       interrupt_ip))
			return false;
		ip = ibs->op.ip;
	}
	/* The hardware tags both modes. */
	return ip &&
	       (counter->flags & (lsk_address_is_kernel(ip) ? LSK_COUNT_KERNEL : LSK_COUNT_USER));
}

static void ibs_add(struct lsk_perf_output *output, const union ibs *ibs, enum lsk_slot slot)
{
	if (slot == LSK_SLOT_IBS_OP)
		part_add(output, (struct lsk_record){ .type = LSK_PART_IBS_OP }, ibs,
			 sizeof(ibs->op), 0);
	else
		part_add(output, (struct lsk_record){ .type = LSK_PART_IBS_FETCH }, ibs,
			 sizeof(ibs->fetch), 0);
}

bool lsk_perf_sample_write(struct lsk_perf_samples *samples, struct lsk_perf_output *output,
			   const struct lsk_perf_evsel *evsel,
			   const struct lsk_perf_sample_head *record)
{
	const struct lsk_config *config = output->list->config;
	const struct lsk_counter *counter =
		evsel->role == LSK_PERF_BLOCK ? NULL : &config->counters.items[evsel->counter];
	const struct lsk_perf_record whole = {
		record->header,
		.body = { (const char *)&record->id, .left = record->header.size - WORD },
	};
	struct lsk_record head = { LSK_RECORD_SAMPLE,
				   .arg = counter ? counter->slot : LSK_SLOT_BLOCK };
	size_t start = output->words.count;
	struct lsk_record_sample *written;
	struct lsk_event event;
	union ibs ibs;

	if (!lsk_perf_sample_decode(&samples->storage, &evsel->attr, false, &whole, &event))
		return false;
	if (counter && lsk_counter_is_ibs(counter) &&
	    !ibs_take(&ibs, samples->storage.raw_data, counter, config, record->ip))
		return true;

	head.flags = (event.sample.exact ? LSK_SAMPLE_EXACT : 0) |
		     (event.sample.guest ? LSK_SAMPLE_GUEST : 0) |
		     (event.sample.no_user_mode ? LSK_SAMPLE_NO_USER : 0);
	written = lsk_perf_output_add(output, head, sizeof(*written));
	written->pid = record->thread.pid;
	written->tid = record->thread.tid;
	written->ip = counter ? event.sample.ip : 0;
	parts_add(samples, output, &event.sample);
	if (counter && lsk_counter_is_ibs(counter))
		ibs_add(output, &ibs, counter->slot);
	if (counter && samples->storage.counters.left)
		lsk_perf_readings_add(&samples->readings, output, evsel, samples->storage.counters);
	((struct lsk_record *)&output->words.items[start])->words = output->words.count - start;
	samples->count += counter != NULL;
	return true;
}
