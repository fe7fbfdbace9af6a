#include "user/model/finding.h"

void findings_free(finding_list *findings)
{
    vec_for_each (finding, findings) {
        vec_for_each (line, &finding->evidence)
            free(*line);
        vec_free(&finding->evidence);
        vec_free(&finding->pids);
        vec_free(&finding->history);
        stack_release(finding->stack);
        free(finding->summary);
        free(finding->next_step);
    }
    vec_free(findings);
}

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const NAMES[FINDING_KINDS] = {
        [FINDING_LEAK] = "leak",
        [FINDING_POOL_CACHE] = "pool-cache",
        [FINDING_FRAGMENTATION] = "fragmentation",
        [FINDING_COPY_ON_WRITE] = "copy-on-write",
        [FINDING_SHARED_MEMORY] = "shared-memory",
        [FINDING_DELAYED_FREE] = "delayed-free",
        [FINDING_UNEXPLAINED] = "unexplained",
    };

    return NAMES[kind];
}

const char *confidence_name(enum confidence confidence)
{
    static const char *const NAMES[CONFIDENCES] = {"low", "medium", "high"};

    return NAMES[confidence];
}

static const struct {
    const char *name;
    const char *sentence;
} VERDICT_WORDS[VERDICTS] = {
    [VERDICT_TOO_EARLY] = {"too-early", "Too early to tell whether anything grows steadily."},
    [VERDICT_LOOKING] = {"looking", "The heap grows; a short window of tracing will tell where."},
    [VERDICT_HEALTHY] = {"healthy", "No steady growth."},
    [VERDICT_GROWING] = {"growing", "Memory grows."},
};

const char *verdict_name(enum verdict verdict)
{
    return VERDICT_WORDS[verdict].name;
}

const char *verdict_sentence(enum verdict verdict)
{
    return VERDICT_WORDS[verdict].sentence;
}

const char *limit_kind_name(enum limit_kind kind)
{
    static const char *const NAMES[LIMIT_KINDS] = {"unknown", "host", "cgroup", "device"};

    return NAMES[kind];
}
