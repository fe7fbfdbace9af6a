#include "user/cli/options.h"

#include "user/base/text.h"
#include "user/base/units.h"
#include "user/cli/saved_options.h"
#include "user/export/formats.h"
#include "user/export/report_text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define DEFAULT_BLOCKS 6000000
#define DEFAULT_STACKS 450000
#define DEFAULT_BUDGET 10
#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)

enum {
    SMALLEST_LIMIT = 1000,
    MOST_BLOCKS = 100000000,
    MOST_STACKS = 20000000,
    MOST_TYPOS = 2,
    MEGABYTE = 1000000,
    DEFAULT_MAX_REPORT = 20 * MEGABYTE,
    FEWEST_SAMPLE_BYTES = 16,
    MOST_SAMPLE_BYTES = 32 * MEGABYTE,
};

static const double SHORTEST_INTERVAL = 0.05;

/* An option as it was given, and where to put it. */
struct setting {
    struct options *options;
    const char *name;
    const char *value;
    struct error *error;
};

typedef bool option_setter(const struct setting *setting);

/* Returns `is_good`. */
static bool expect(const struct setting *setting, bool is_good, const char *expected)
{
    return is_good || error_set(setting->error, "bad value '%s' for %s; give %s", setting->value,
                                setting->name, expected);
}

static bool set_pids(const struct setting *setting)
{
    AUTO_FREE char *list = must_strdup(setting->value);

    for (char *rest = list, *item; (item = strsep(&rest, ",\n "));) {
        uint64_t pid;
        if (!parse_count(item, INT_MAX, &pid) || pid == 0)
            return expect(setting, false, "process IDs, such as 4312 or 4312,4313");
        vec_push(&setting->options->pids, (pid_t)pid);
    }
    return true;
}

static bool set_cgroup(const struct setting *setting)
{
    bool is_first = !setting->options->cgroup;

    setting->options->cgroup = setting->value;
    return expect(setting, is_first && setting->value[0], "the path of one cgroup");
}

static bool set_output(const struct setting *setting)
{
    setting->options->output = setting->value;
    return expect(setting, setting->value[0], "a file name, or - for standard output");
}

static bool set_duration(const struct setting *setting)
{
    return expect(setting, parse_duration(setting->value, &setting->options->duration),
                  "a time, such as 30, 30s, 5m or 2h");
}

static bool set_interval(const struct setting *setting)
{
    double *interval = &setting->options->interval;

    return expect(setting,
                  parse_duration(setting->value, interval) && *interval >= SHORTEST_INTERVAL,
                  "a time of 50ms or more, such as 0.5, 2s or 1m");
}

static bool set_mode(const struct setting *setting)
{
    enum mode *mode = &setting->options->policy.mode;

    for (*mode = 0; *mode < MODES && strcmp(setting->value, mode_name(*mode)) != 0;)
        ++*mode;
    return expect(setting, *mode < MODES, "auto, exact or light");
}

static bool set_budget(const struct setting *setting)
{
    return expect(setting, parse_percent(setting->value, &setting->options->policy.budget),
                  "a percentage above 0 and up to 100, such as 10 or 2.5");
}

static bool set_inject(const struct setting *setting)
{
    setting->options->policy.gate_scope = GATE_ANYWHERE;
    return true;
}

static bool set_sample_bytes(const struct setting *setting)
{
    uint64_t *bytes = &setting->options->policy.sample_bytes;

    return expect(setting,
                  parse_count(setting->value, MOST_SAMPLE_BYTES, bytes) &&
                      *bytes >= FEWEST_SAMPLE_BYTES,
                  "a number of bytes from 16 to 32000000, such as 524288");
}

static bool set_fail_over(const struct setting *setting)
{
    return expect(setting, parse_rate(setting->value, &setting->options->fail_over),
                  "a rate, such as 1MB/min, 50kB/s or 2GiB/h");
}

static bool set_pool(const struct setting *setting)
{
    return pool_specs_add(&setting->options->pools, setting->value, setting->error);
}

static bool set_limit(const struct setting *setting, uint64_t *limit, uint64_t most)
{
    AUTO_FREE char *expected = must_format("a number from %d to %" PRIu64, SMALLEST_LIMIT, most);

    return expect(setting, parse_count(setting->value, most, limit) && *limit >= SMALLEST_LIMIT,
                  expected);
}

static bool set_max_blocks(const struct setting *setting)
{
    return set_limit(setting, &setting->options->limits.blocks, MOST_BLOCKS);
}

static bool set_max_stacks(const struct setting *setting)
{
    return set_limit(setting, &setting->options->limits.stacks, MOST_STACKS);
}

static bool set_metrics(const struct setting *setting)
{
    setting->options->metrics = setting->value;
    return expect(setting, setting->value[0], "a file name, such as train.prom");
}

static bool set_max_report(const struct setting *setting)
{
    size_t length = strspn(setting->value, "0123456789");
    AUTO_FREE char *digits = must_format("%.*s", (int)length, setting->value);
    const char *unit = setting->value + length;
    uint64_t scale = strcmp(unit, "GB") == 0 ? 1000 * MEGABYTE : MEGABYTE;
    uint64_t count = 0;
    bool is_good = (scale > MEGABYTE || strcmp(unit, "MB") == 0) &&
                   parse_count(digits, LARGEST_REPORT / scale, &count) && count > 0;

    setting->options->max_report = count * scale;
    setting->options->has_max_report = true;
    return expect(setting, is_good, "a size from 1MB to 1GB, such as 50MB");
}

static bool set_format(const struct setting *setting)
{
    setting->options->format = format_named(setting->value);
    return expect(setting, setting->options->format, "text, json, html, pprof or folded");
}

static bool set_domain(const struct setting *setting)
{
    enum domain domain = 0;

    while (domain < DOMAINS && strcmp(setting->value, domain_name(domain)) != 0)
        domain++;
    setting->options->domain = setting->value;
    return expect(setting, domain < DOMAINS,
                  "heap, mmap, cuda-device, cuda-managed, cuda-pinned, pool or pages");
}

static bool set_no_tui(const struct setting *setting)
{
    setting->options->no_tui = true;
    return true;
}

static bool set_help(const struct setting *setting)
{
    setting->options->command = COMMAND_HELP;
    return true;
}

static bool set_version(const struct setting *setting)
{
    setting->options->command = COMMAND_VERSION;
    return true;
}

static const struct option {
    char letter;
    const char *name;
    const char *value; /* NULL if it takes none */
    option_setter *set;
    const char *help;
} OPTIONS[] = {
    {'p', "--pid", "PID[,PID...]", set_pids, "watch these and all their descendants"},
    {0, "--cgroup", "PATH", set_cgroup, "watch a container or a service"},
    {'o', "--output", "FILE", set_output, "keep a JSON report in FILE (- for stdout)"},
    {'d', "--duration", "TIME", set_duration, "stop after TIME (30, 30s, 5m, 2h)"},
    {'i', "--interval", "TIME", set_interval, "refresh interval (1s)"},
    {0, "--no-tui", NULL, set_no_tui, "plain text; the default without a terminal"},
    {0, "--mode", "auto|exact|light", set_mode,
     "trace the heap within the budget, always, or never"},
    {0, "--budget", "PERCENT", set_budget,
     "most of a worker's time for probes, in auto (" QUOTED(DEFAULT_BUDGET) ")"},
    {0, "--inject", NULL, set_inject, "load the sampling gate into running processes"},
    {0, "--sample-bytes", "N", set_sample_bytes, "mean bytes between samples (adapts to the job)"},
    {0, "--fail-over", "RATE", set_fail_over, "exit 3 if steady growth exceeds RATE (1MB/min)"},
    {0, "--pool", "SPEC", set_pool, "describe a memory pool of your own; repeatable"},
    {0, "--max-blocks", "N", set_max_blocks,
     "live blocks to keep exactly (" QUOTED(DEFAULT_BLOCKS) ")"},
    {0, "--max-stacks", "N", set_max_stacks,
     "stacks to keep, over all workers (" QUOTED(DEFAULT_STACKS) ")"},
    {0, "--max-report", "SIZE", set_max_report, "fold the report to keep it under SIZE (20MB)"},
    {0, "--metrics-file", "FILE", set_metrics, "keep Prometheus text in FILE"},
    {0, "--format", "text|json|html|pprof|folded", set_format, "what `report` writes"},
    {0, "--domain", "NAME", set_domain, "the one domain that pprof or folded shows"},
    {'h', "--help", NULL, set_help, "show this help"},
    {'V', "--version", NULL, set_version, "show the version"},
};

void options_write_help(FILE *out)
{
    fputs("Shows which worker of a job is growing, and at which call stack.\n\n"
          "Usage: sudo memwatch -p PID[,PID...] [options]\n"
          "       sudo memwatch --cgroup PATH [options]\n"
          "       sudo memwatch run [options] -- CMD...\n"
          "       sudo memwatch doctor [-p PID]\n"
          "       memwatch view FILE\n"
          "       memwatch report FILE... [--format FORMAT] [-o OUT]\n"
          "       memwatch diff OLD NEW\n\n"
          "`run` starts CMD, watches it from its first instruction, and exits with its\n"
          "status. Under sudo, CMD runs as the invoking user.\n\nOptions:\n",
          out);
    for (const struct option *option = OPTIONS; option < OPTIONS + ARRAY_SIZE(OPTIONS); option++) {
        char letter[] = {'-', option->letter, ',', '\0'};
        AUTO_FREE char *usage =
            must_format("%s %s", option->name, option->value ? option->value : "");

        fprintf(out, "  %3s %-23s %s\n", option->letter ? letter : "", usage, option->help);
    }
    fputs("\nSPEC is name=N,alloc=SYMBOL,size=argK,free=SYMBOL,ptr=argK[,out=argK]. Symbols\n"
          "are plain (Pool::acquire) or mangled. Arguments count from 1, `this` included.\n"
          "The block is alloc's result, unless out= names the argument that receives it.\n"
          "\nIn auto, `run` and --inject sample the heap all the time, through a gate inside\n"
          "the process. Without it, a busy heap is traced in short windows, when it grows.\n"
          "In exact, a job that allocates all the time runs several times slower.\n\n"
          "Exit status: 0 done, 1 could not watch, read or write, 2 wrong usage,\n"
          "3 --fail-over tripped.\n",
          out);
}

/*
 * Not getopt_long(), which takes abbreviations: each new option would break the
 * scripts that use one. `value` is set if the word itself holds it.
 */
static const struct option *find_option(const char *word, const char **value)
{
    for (const struct option *option = OPTIONS; option < OPTIONS + ARRAY_SIZE(OPTIONS); option++) {
        const char *rest =
            text_starts_with(word, option->name) ? word + strlen(option->name) : NULL;

        if (rest && (*rest == '\0' || *rest == '=')) {
            *value = *rest ? rest + 1 : NULL;
            return option;
        }
        if (option->letter && word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

/* The long option that `word` is a prefix or a near miss of, or NULL. */
static const char *guess_option(const char *word)
{
    AUTO_FREE char *name =
        must_format("-%s%.*s", word[1] == '-' ? "" : "-", (int)strcspn(word + 1, "="), word + 1);

    for (size_t i = 0; strlen(name) > strlen("--x") && i < ARRAY_SIZE(OPTIONS); i++) {
        if (text_starts_with(OPTIONS[i].name, name) ||
            text_edit_distance(OPTIONS[i].name, name) <= MOST_TYPOS)
            return OPTIONS[i].name;
    }
    return NULL;
}

static bool reject_option(const char *word, struct error *error)
{
    const char *guess = guess_option(word);

    if (guess)
        return error_set(error, "unknown option %s; did you mean %s?", word, guess);
    return error_set(error, "unknown option %s; see `memwatch --help`", word);
}

/* Moves `*words` past the option and its value. */
static bool parse_option(struct options *options, char ***words, struct error *error)
{
    const char *word = *(*words)++;
    const char *value = NULL;
    const struct option *option = find_option(word, &value);

    /* "-output" is a slip for "--output", not a wish for a file called "utput". */
    if (!option || (word[1] != '-' && strcmp(word, option->name + 1) == 0))
        return reject_option(word, error);
    if (!option->value && value)
        return error_set(error, "%s takes no value; give it alone, not as %s", option->name, word);
    if (option->value && !value && (!**words || text_starts_with(**words, "--")))
        return error_set(error, "%s needs a value; give it as `%s %s`", word, word, option->value);
    if (option->value && !value)
        value = *(*words)++;

    if (!option_suits_files(option->name))
        options->watching_option = option->name;
    return option->set(&(struct setting){options, option->name, value, error});
}

static bool check_run(const struct options *options, struct error *error)
{
    if (options->pids.count > 0)
        return error_set(error, "`run` starts its own process; leave out either `run` or -p");
    if (options->cgroup)
        return error_set(error, "`run` starts its own process; leave out either `run` or --cgroup");
    return options->program[0] ||
           error_set(error, "`run` needs a command; give it as `memwatch run -- CMD...`");
}

static bool check_watch(const struct options *options, struct error *error)
{
    const char *stray = options->program[0];
    uint64_t pid;

    if (stray && parse_count(stray, INT_MAX, &pid))
        return error_set(error, "unexpected argument '%s'; give process IDs as -p PID[,PID...]",
                         stray);
    if (stray)
        return error_set(
            error, "unknown command '%s'; to start a program, use `memwatch run -- CMD...`", stray);
    if (options->cgroup && options->pids.count > 0)
        return error_set(error, "both -p and --cgroup say what to watch; leave out one of them");
    return options->pids.count > 0 || options->cgroup ||
           error_set(error, "nothing to watch; give -p PID or `run -- CMD`, or see --help");
}

static bool check_doctor(const struct options *options, struct error *error)
{
    return (!options->program[0] && !options->cgroup && !options->output) ||
           error_set(error, "`doctor` takes only -p and --pool; use `memwatch doctor [-p PID]`");
}

/* Only the first word that is no option can name the command. */
static bool take_command(struct options *options, const char *word)
{
    static const char *const NAMES[] = {[COMMAND_RUN] = "run",
                                        [COMMAND_DOCTOR] = "doctor",
                                        [COMMAND_VIEW] = "view",
                                        [COMMAND_REPORT] = "report",
                                        [COMMAND_DIFF] = "diff"};

    for (size_t i = COMMAND_RUN; options->command == COMMAND_WATCH && i < ARRAY_SIZE(NAMES); i++) {
        if (strcmp(word, NAMES[i]) == 0) {
            options->command = i;
            return true;
        }
    }
    return false;
}

static bool check_gate(struct options *options, struct error *error)
{
    struct tracing_policy *policy = &options->policy;

    if (policy->mode != MODE_AUTO && (policy->gate_scope != GATE_NOWHERE || policy->sample_bytes))
        return error_set(error, "--mode %s takes no samples; leave out either that or %s",
                         mode_name(policy->mode),
                         policy->sample_bytes ? "--sample-bytes" : "--inject");
    if (options->command == COMMAND_RUN && policy->mode == MODE_AUTO &&
        policy->gate_scope == GATE_NOWHERE)
        policy->gate_scope = GATE_AT_START;
    return !policy->sample_bytes || policy->gate_scope != GATE_NOWHERE ||
           error_set(error, "--sample-bytes is for the gate; add --inject, or use `memwatch run`");
}

static bool check_command(struct options *options, struct error *error)
{
    if (options->command == COMMAND_HELP || options->command == COMMAND_VERSION)
        return true;
    if (command_reads_files(options->command)) {
        for (char **word = options->program; *word; word++)
            vec_push(&options->files, *word);
        return check_saved_options(options, error);
    }
    if (options->format || options->domain)
        return error_set(error, "--format and --domain are for saved reports; record with -o FILE, "
                                "then use `memwatch report FILE`");
    if (options->output && options->metrics && strcmp(options->output, options->metrics) == 0)
        return error_set(error, "-o and --metrics-file name the same file; give each its own");
    if (!check_gate(options, error))
        return false;
    if (options->command == COMMAND_RUN)
        return check_run(options, error);
    if (options->command == COMMAND_DOCTOR)
        return check_doctor(options, error);
    return check_watch(options, error);
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && strcmp(word, "--") != 0;
}

bool options_parse(struct options *options, char **argv, struct error *error)
{
    char **words = argv + (argv[0] != NULL);

    *options = (struct options){.duration = INFINITY,
                                .interval = 1,
                                .policy = {MODE_AUTO, .budget = DEFAULT_BUDGET / 100.0},
                                .fail_over = INFINITY,
                                .limits = {DEFAULT_BLOCKS, DEFAULT_STACKS},
                                .max_report = DEFAULT_MAX_REPORT,
                                .words = argv};
    while (*words) {
        if (is_option(*words)) {
            if (!parse_option(options, &words, error))
                return false;
        } else if (take_command(options, *words)) {
            words++;
        } else if (command_reads_files(options->command) && strcmp(*words, "--") != 0) {
            vec_push(&options->files, *words++);
        } else {
            break;
        }
    }
    options->program = words + (*words && strcmp(*words, "--") == 0);
    return check_command(options, error);
}

void options_free(struct options *options)
{
    vec_free(&options->pids);
    vec_free(&options->files);
    pool_specs_free(&options->pools);
}
