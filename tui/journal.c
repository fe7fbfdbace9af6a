#include "tui/journal.h"

#include "tui/wording.h"
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/model/describe.h"

#include <string.h>

enum { MOST_MILESTONES = 10000 };

struct known_worker {
    uint64_t id;
    uint32_t space;
    bool has_exited;
    bool is_present;
    UT_hash_handle hh;
};

static char *describe_milestone(enum milestone_kind kind, const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;
    AUTO_FREE char *command = text_without_directories(facts->command);

    if (kind == MILESTONE_FORK)
        return must_format("from %d: %.200s", facts->ppid, command);
    if (kind == MILESTONE_EXIT && facts->rss_bytes > 0)
        return must_format("%s, holding %s: %.200s", describe_exit(facts->exit).text,
                           format_bytes((double)worker->memory_bytes).text, command);
    if (kind == MILESTONE_EXIT)
        return must_format("%s: %.200s", describe_exit(facts->exit).text, command);
    return must_format("%.200s", command);
}

static void note(struct journal *journal, enum milestone_kind kind,
                 const struct worker_picture *worker)
{
    vec_push(&journal->milestones,
             (struct milestone){
                 .number = journal->forgotten + journal->milestones.count,
                 .time = kind == MILESTONE_EXIT ? worker->time : worker->facts.since,
                 .kind = kind,
                 .worker_id = worker->facts.id,
                 .pid = worker->facts.pid,
                 .exit = worker->facts.exit,
                 .text = describe_milestone(kind, worker),
             });
}

static void observe_worker(struct journal *journal, const struct worker_picture *worker,
                           bool knows_forks)
{
    struct known_worker *known = hash_find(journal->workers, worker->facts.id);

    if (!known) {
        known = must_calloc(1, sizeof(*known));
        known->id = worker->facts.id;
        hash_add(journal->workers, id, known);
        note(journal, worker->facts.seen_from_start ? MILESTONE_FORK : MILESTONE_ATTACH, worker);
        if (knows_forks && worker->facts.seen_from_start && !worker->facts.is_fork)
            note(journal, MILESTONE_EXEC, worker);
    } else if (known->space != worker->facts.space) {
        note(journal, MILESTONE_EXEC, worker);
    }
    if (!known->has_exited && worker->facts.exit.reason != STILL_RUNNING)
        note(journal, MILESTONE_EXIT, worker);
    known->space = worker->facts.space;
    known->has_exited = worker->facts.exit.reason != STILL_RUNNING;
    known->is_present = true;
}

static void forget_oldest(struct journal *journal, size_t count)
{
    struct milestone *items = journal->milestones.items;

    for (size_t i = 0; i < count; i++)
        free(items[i].text);
    journal->milestones.count -= count;
    journal->forgotten += count;
    memmove(items, items + count, journal->milestones.count * sizeof(*items));
}

void journal_observe(struct journal *journal, const struct snapshot *snapshot, bool knows_forks)
{
    vec_for_each (worker, &snapshot->workers)
        observe_worker(journal, *worker, knows_forks);
    hash_for_each (known, journal->workers) {
        if (known->is_present) {
            known->is_present = false;
        } else {
            hash_remove(journal->workers, known);
            free(known);
        }
    }
    if (journal->milestones.count > MOST_MILESTONES)
        forget_oldest(journal, journal->milestones.count - MOST_MILESTONES);
}

void journal_free(struct journal *journal)
{
    vec_for_each (milestone, &journal->milestones)
        free(milestone->text);
    vec_free(&journal->milestones);
    hash_destroy(journal->workers, free);
}
