// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/run_pipeline.h"

#include "capture/capture.h"
#include "commands/explain/causes/evidence.h"
#include "commands/explain/causes/pipeline.h"

#define TOPDOWN_LEVEL 3

static int topdown_count(struct lsk_investigation *investigation)
{
	struct lsk_count_request request = { .target = &investigation->target };
	struct lsk_topdown_run *run = &investigation->topdown;
	struct lsk_cores cores;
	int err = lsk_count_cores(&cores, request.target);

	if (!err)
		err = lsk_topdown_plan_init(&run->plan, &cores, TOPDOWN_LEVEL, "u", false);
	if (!err)
		err = lsk_topdown_count(run, request);
	if (err || run->outcome.status)
		return err ? err : run->outcome.status;
	investigation->explanation.tree = lsk_topdown_busiest(&run->total);
	if (!investigation->explanation.tree)
		return lsk_fail(
			LSK_ERR_DATA,
			"the events are multiplexed, and the run ended before they were scheduled; run for longer, or stop other users of the PMU");
	return 0;
}

static void nodes_locate(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	lsk_location_vec *locations = &investigation->locations;

	lsk_locations_add_bottlenecks(locations, explanation->tree, LSK_EXPLAIN_MOST_NODES);
	lsk_vec_for_each(location, locations) {
		int err;

		if (investigation->status)
			break;
		err = lsk_location_record(*location, &investigation->topdown.total,
					  &investigation->target, "u",
					  location == locations->items);
		if (lsk_step_end(investigation, LSK_EXPLAIN_LOCATE,
				 err ? err : (*location)->status))
			lsk_location_read(*location);
	}
	lsk_findings_add_locations(&explanation->findings, locations,
				   explanation->account ? explanation->user_percent : 100);
}

/* Gives an error or the command's status. */
static int capture_take(struct lsk_reader *reader, struct lsk_request *request, const char *purpose)
{
	struct lsk_capture capture;
	int err = lsk_capture_plan(&capture, request);

	/* IBS and a virtual machine's PEBS have no registers. */
	if (err && (request->config.flags & LSK_CAPTURE_REGISTERS)) {
		lsk_capture_free(&capture);
		request->config.flags &= ~LSK_CAPTURE_REGISTERS;
		err = lsk_capture_plan(&capture, request);
	}
	if (!err) {
		lsk_note("running again for %s, into %s", purpose, request->path);
		err = lsk_capture_run(&capture);
	}
	if (!err)
		err = capture.status;
	lsk_capture_free(&capture);
	return err ? err : lsk_reader_open(reader, request->path, NULL);
}

static bool findings_want(const struct lsk_investigation *investigation,
			  bool (*wants)(const struct lsk_finding *finding))
{
	const struct lsk_explanation *explanation = &investigation->explanation;
	double least = LSK_FINDING_LEAST_PERCENT *
		       (explanation->account ? explanation->user_percent / 100 : 1);

	lsk_vec_for_each(finding, &explanation->findings) {
		if (finding->percent >= least && wants(finding))
			return !investigation->status;
	}
	return false;
}

static void accesses_examine(struct lsk_investigation *investigation)
{
	struct lsk_request request = { .target = investigation->target,
				       .path = LSK_EXPLAIN_MEM_CAPTURE,
				       .mem_kinds = LSK_MEM_LOADS | LSK_MEM_STORES,
				       .keeps_binaries = true,
				       .config.flags = LSK_CAPTURE_REGISTERS };
	struct lsk_reader *reader = &investigation->memory_reader;
	struct lsk_memory *memory = &investigation->memory;
	int err = capture_take(reader, &request, "the addresses of loads and stores");
	bool has_run;

	memory->with_sharing = true;
	lsk_vec_push(&memory->groupings, (struct lsk_accesses){ .keys = LSK_BY(INSN) });
	has_run = lsk_step_end(investigation, LSK_EXPLAIN_MEM,
			       err ? err : lsk_memory_read(memory, reader));
	lsk_vec_for_each(finding, &investigation->explanation.findings) {
		if (lsk_finding_wants_accesses(finding))
			lsk_finding_examine_accesses(finding, has_run ? memory : NULL,
						     has_run ? reader : NULL);
	}
}

static void branches_examine(struct lsk_investigation *investigation)
{
	struct lsk_request request = { .target = investigation->target,
				       .path = LSK_EXPLAIN_BRANCHES_CAPTURE,
				       .stacks = LSK_STACKS_NONE,
				       .kevents_named = true,
				       .keeps_binaries = true,
				       .config.branches = LSK_BRANCH_ANY };
	struct lsk_branches branches = { 0 };
	struct lsk_reader reader = { 0 };
	struct lsk_edges edges;
	int err = capture_take(&reader, &request, "branch records");

	if (!err)
		err = lsk_branches_read(&branches, &reader);
	if (!err)
		err = lsk_branches_require(&branches, &reader);
	if (lsk_step_end(investigation, LSK_EXPLAIN_BRANCHES, err)) {
		lsk_edges_derive(&edges, &branches, NULL);
		lsk_vec_for_each(finding, &investigation->explanation.findings) {
			if (lsk_finding_wants_branches(finding))
				lsk_finding_examine_branches(finding, &edges);
		}
		lsk_edges_free(&edges);
	}
	lsk_branches_free(&branches);
	lsk_reader_close(&reader);
}

void lsk_pipeline_examine(struct lsk_investigation *investigation)
{
	if (lsk_step_end(investigation, LSK_EXPLAIN_ROOFLINE,
			 lsk_roofline_measure(&investigation->roofline, &investigation->target)))
		investigation->explanation.roofline = &investigation->roofline;
	if (investigation->status ||
	    !lsk_step_end(investigation, LSK_EXPLAIN_TOPDOWN, topdown_count(investigation)))
		return;
	nodes_locate(investigation);
	if (findings_want(investigation, lsk_finding_wants_accesses))
		accesses_examine(investigation);
	if (findings_want(investigation, lsk_finding_wants_branches))
		branches_examine(investigation);
}
