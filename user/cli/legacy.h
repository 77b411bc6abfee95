#ifndef LSK_CLI_LEGACY_H
#define LSK_CLI_LEGACY_H
int lsk_cmd_doctor(int argc, char **argv) __attribute__((weak));
int lsk_cmd_list(int argc, char **argv) __attribute__((weak));
int lsk_cmd_selftest(int argc, char **argv) __attribute__((weak));
int lsk_cmd_explain(int argc, char **argv) __attribute__((weak));
int lsk_cmd_use(int argc, char **argv) __attribute__((weak));
int lsk_cmd_roofline(int argc, char **argv) __attribute__((weak));
int lsk_cmd_stat(int argc, char **argv) __attribute__((weak));
int lsk_cmd_topdown(int argc, char **argv) __attribute__((weak));
int lsk_cmd_record(int argc, char **argv) __attribute__((weak));
int lsk_cmd_report(int argc, char **argv) __attribute__((weak));
int lsk_cmd_flame(int argc, char **argv) __attribute__((weak));
int lsk_cmd_annotate(int argc, char **argv) __attribute__((weak));
int lsk_cmd_mem(int argc, char **argv) __attribute__((weak));
int lsk_cmd_edges(int argc, char **argv) __attribute__((weak));
int lsk_cmd_tail(int argc, char **argv) __attribute__((weak));
int lsk_cmd_offcpu(int argc, char **argv) __attribute__((weak));
int lsk_cmd_path(int argc, char **argv) __attribute__((weak));
int lsk_cmd_diff(int argc, char **argv) __attribute__((weak));
int lsk_cmd_skid(int argc, char **argv) __attribute__((weak));
int lsk_cmd_dump(int argc, char **argv) __attribute__((weak));
int lsk_cmd_export(int argc, char **argv) __attribute__((weak));
int lsk_cmd_bundle(int argc, char **argv) __attribute__((weak));
#endif
