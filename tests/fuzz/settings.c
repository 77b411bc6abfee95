// SPDX-License-Identifier: GPL-2.0
/*
 * The smaller texts. The first byte chooses: an option's value, one of the kernel's files that
 * 'use' reads, a saved Top-Down run, or Intel's perfmon files. For the last two, the input's lines
 * are the values in sound JSON.
 */
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cpuset.h"
#include "base/json.h"
#include "base/text.h"
#include "commands/diff/render_topdown.h"
#include "commands/use/render.h"
#include "commands/use/usage.h"
#include "pmu/evlist.h"
#include "pmu/perfmon.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char root[] = "/tmp/lowskid-fuzz.XXXXXX";
static FILE *out;

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static void root_remove(void)
{
	nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

static void file_write(const char *name, const char *text)
{
	char *path = lsk_format("%s/%s", root, name);
	FILE *file;

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	/* Some file systems flush a file that is truncated and written again. */
	remove(path);
	file = fopen(path, "w");
	if (!file || fputs(text, file) < 0 || fclose(file))
		abort();
	free(path);
}

static void json_write(const char *name, json_t *json)
{
	char *text = json_dumps(json, 0);

	file_write(name, text ?: "");
	free(text);
	json_decref(json);
}

static json_t *line_take(char **text)
{
	return lsk_json_text(strsep(text, "\n") ?: "");
}

static json_t *number_take(char **text)
{
	return json_real(strtod(strsep(text, "\n") ?: "", NULL)) ?: json_null();
}

static void value_try(char *text, unsigned int choice)
{
	struct lsk_cpuset cpus = { 0 }, again = { 0 };
	char *clean = lsk_text_clean(text), *list;
	uint64_t number;

	(void)choice;
	if (strpbrk(clean, "\033\r\a"))
		abort();
	free(clean);
	lsk_text_to_u64(text, &number);
	lsk_text_to_bytes(text, &number);
	lsk_text_to_ns(text, &number);
	if (lsk_cpuset_parse(&cpus, text) || !lsk_cpuset_count(&cpus))
		return;
	list = lsk_cpuset_format(&cpus);
	if (lsk_cpuset_parse(&again, list) || memcmp(&cpus, &again, sizeof(cpus)) != 0)
		abort();
	free(list);
}

/* A form feed parts what the file holds at one sample from what it holds at the next. */
static void resource_try(char *text, unsigned int choice)
{
	static const char *const files[][2] = {
		{ "proc/stat", "cpu 1 2 3 4 5 6 7 8\n" },
		{ "proc/meminfo", "MemTotal: 9 kB\nMemAvailable: 3 kB\n" },
		{ "proc/pressure/cpu", "some total=1\n" },
		{ "proc/diskstats", "" },
		{ "proc/net/dev", "" },
		{ "proc/self/cgroup", "0::/a\n" },
		{ "sys/fs/cgroup/a/cpu.max", "1000 2000\n" },
		{ "sys/fs/cgroup/a/cpu.stat", "usage_usec 1\nnr_throttled 1\n" },
	};
	const char *const *file = files[choice % LSK_ARRAY_SIZE(files)];
	const struct lsk_resource_source source = { .root = root };
	struct lsk_gauges gauges = { 0 };
	struct lsk_use use = { 0 };

	for (int i = 0; i < 3; i++) {
		file_write(file[0], strsep(&text, "\f") ?: "");
		lsk_resources_read(&gauges, &source);
		lsk_use_add(&use, &gauges);
	}
	file_write(file[0], file[1]);
	lsk_use_finish(&use);
	lsk_use_print(&use, LSK_OUTPUT_TEXT, out);
	lsk_use_print(&use, LSK_OUTPUT_JSON, out);
	lsk_use_free(&use);
	lsk_vec_free(&gauges.all);
}

static void run_write(const char *name, char **text)
{
	json_t *nodes = json_array(), *core = json_object();

	json_object_set_new(core, "bottleneck", line_take(text));
	json_object_set_new(core, "slots", number_take(text));
	for (int i = 0; i < 3; i++) {
		json_t *node = json_pack("{so}", "name", line_take(text));

		json_object_set_new(node, "percent", number_take(text));
		json_object_set_new(node, "slots", number_take(text));
		json_array_append_new(nodes, node);
	}
	json_write(name,
		   json_pack("{si s[o] so}", "lowskid_topdown", 1, "cores", core, "nodes", nodes));
}

static void runs_try(char *text, unsigned int choice)
{
	char *before = lsk_format("%s/before", root), *after = lsk_format("%s/after", root);
	struct lsk_topdown_diff diff;

	run_write("before", &text);
	run_write("after", &text);
	if (lsk_topdown_diff_read(&diff, before, after))
		abort();
	lsk_topdown_diff_print(&diff, choice % 2 ? LSK_OUTPUT_JSON : LSK_OUTPUT_TEXT, out);
	lsk_topdown_diff_free(&diff);
	free(before);
	free(after);
}

static void perfmon_try(char *text, unsigned int choice)
{
	static const char *const event_keys[] = { "EventName", "UMask", "Counter", "MSRValue" };
	static const char *const metric_keys[] = { "MetricName", "Formula", "LocateWith" };
	json_t *event = json_pack("{ss}", "EventCode", "0xc4");
	json_t *metric = json_pack("{ss si}", "Category", "TMA", "Level", 1);
	struct lsk_evlist list = { 0 };
	char *map;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(event_keys); i++)
		json_object_set_new(event, event_keys[i], line_take(&text));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(metric_keys); i++)
		json_object_set_new(metric, metric_keys[i], line_take(&text));
	json_object_set_new(metric, "Events",
			    json_pack("[{ss so}]", "Alias", "a", "Name", line_take(&text)));
	json_write("events", json_pack("{s[O]}", "Events", event));
	json_write("metrics", json_pack("{s[o]}", "Metrics", metric));
	map = lsk_format("Genuine*,,/events,core\nGenuine*,,/metrics,metrics\n%s", text ?: "");
	file_write("mapfile.csv", map);
	if (!lsk_cores_of_name(&list.cores, choice % 2 ? "icx" : "arch") &&
	    !lsk_perfmon_load(&list.cores, root))
		lsk_evlist_parse(&list, json_string_value(json_object_get(event, "EventName")));
	lsk_evlist_free(&list);
	json_decref(event);
	free(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const tries[])(char *text, unsigned int choice) = { value_try, resource_try,
									  runs_try, perfmon_try };
	char *text;

	if (!out) {
		out = fopen("/dev/null", "w");
		if (!out || !mkdtemp(root) || atexit(root_remove))
			abort();
		file_write("sys/block/a/size", "");
	}
	if (!size)
		return 0;
	text = memcpy(lsk_alloc(size), data + 1, size - 1);
	tries[data[0] % LSK_ARRAY_SIZE(tries)](text, data[0] / LSK_ARRAY_SIZE(tries));
	free(text);
	return 0;
}
