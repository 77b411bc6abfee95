/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subcommands. Each gets its own name as argv[0], and returns an exit status or a negative
 * enum lsk_error, whose message main() prints.
 */
#ifndef LSK_CLI_COMMAND_H
#define LSK_CLI_COMMAND_H

int lsk_cmd_diff(int argc, char **argv);
int lsk_cmd_doctor(int argc, char **argv);
int lsk_cmd_dump(int argc, char **argv);
int lsk_cmd_edges(int argc, char **argv);
int lsk_cmd_export(int argc, char **argv);
int lsk_cmd_flame(int argc, char **argv);
int lsk_cmd_help(int argc, char **argv);
int lsk_cmd_list(int argc, char **argv);
int lsk_cmd_annotate(int argc, char **argv);
int lsk_cmd_bundle(int argc, char **argv);
int lsk_cmd_mem(int argc, char **argv);
int lsk_cmd_offcpu(int argc, char **argv);
int lsk_cmd_path(int argc, char **argv);
int lsk_cmd_record(int argc, char **argv);
int lsk_cmd_report(int argc, char **argv);
int lsk_cmd_selftest(int argc, char **argv);
int lsk_cmd_roofline(int argc, char **argv);
int lsk_cmd_skid(int argc, char **argv);
int lsk_cmd_explain(int argc, char **argv);
int lsk_cmd_use(int argc, char **argv);
int lsk_cmd_stat(int argc, char **argv);
int lsk_cmd_tail(int argc, char **argv);
int lsk_cmd_topdown(int argc, char **argv);

#endif
