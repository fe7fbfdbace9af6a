#include "user/model/subject.h"

#include "user/model/diagnose.h"

static const double JUDGEMENT_SECONDS = 0.4;
static const double CONFIRMATION_SECONDS = 1.2;

/* A finding outlasts a hiccup in its trend, a gap in the looks, and the tear-down before an exit.
 */
static const double LINGER_SECONDS = 5;

/* Time for a window, or for one that stays on to make a trend. Then sampled pages must do. */
static const double LONGEST_WAIT_FOR_HEAP = SHORTEST_TREND_SECONDS + 4;

/* Samples say more with each second, so they are worth a longer wait. */
static const double LONGEST_WAIT_FOR_SAMPLES = 30;

static void drop(struct suspect *suspect, size_t index)
{
    suspicion_list dropped = {0};
    suspicion_list *all = &suspect->suspicions;

    vec_push(&dropped, all->items[index]);
    suspicions_free(&dropped);
    all->items[index] = all->items[--all->count];
}

static void drop_stopgaps(struct suspect *suspect)
{
    for (size_t i = suspect->suspicions.count; i-- > 0;) {
        if (suspicion_is_stopgap(suspect, &suspect->suspicions.items[i]))
            drop(suspect, i);
    }
}

static double first_seen(const struct subject *subject, const struct suspicion *suspicion,
                         double now)
{
    vec_for_each (candidate, &subject->candidates) {
        if (suspicions_match(&candidate->suspicion, suspicion))
            return candidate->since;
    }
    return now;
}

/* Tracks don't all turn steady in the same look, and until they have, the wrong cause can lead. */
static void keep_confirmed(struct subject *subject, struct suspect *fresh, double now)
{
    __typeof__(subject->candidates) candidates = {0};

    for (size_t i = fresh->suspicions.count; i-- > 0;) {
        const struct suspicion *suspicion = &fresh->suspicions.items[i];
        double since = first_seen(subject, suspicion, now);

        vec_push(&candidates,
                 (struct candidate){
                     {suspicion->kind, .place = suspicion->place, .line = suspicion->line}, since});
        if (now - since < CONFIRMATION_SECONDS && suspicion->basis != BASIS_WINDOW &&
            !suspect_find(&subject->suspect, suspicion))
            drop(fresh, i);
    }
    vec_free(&subject->candidates);
    subject->candidates = candidates;
}

static struct suspect suspect_by(const struct subject *subject, bool is_of_life)
{
    struct diagnosis diagnosis = diagnose(&subject->history, subject->suspect.picture, is_of_life);

    return (struct suspect){
        .picture = worker_picture_retain(subject->suspect.picture),
        .suspicions = diagnosis.suspicions,
        .is_proven = !is_of_life,
        .knows_heap = diagnosis.knows_heap,
        .wants_heap = diagnosis.wants_heap,
    };
}

static bool is_worth_waiting(const struct tracing *tracing, double waited)
{
    return tracing->state == TRACING_WINDOW ||
           waited < (tracing->state == TRACING_SAMPLED ? LONGEST_WAIT_FOR_SAMPLES
                                                       : LONGEST_WAIT_FOR_HEAP);
}

static void judge(struct subject *subject, double now, enum mode mode)
{
    history_judge(&subject->history, now);
    struct suspect fresh = suspect_by(subject, false);
    bool lacks_heap = mode == MODE_AUTO && fresh.wants_heap && !fresh.knows_heap;

    if (!lacks_heap)
        subject->waiting_since = 0;
    else if (subject->waiting_since == 0)
        subject->waiting_since = now;
    subject->awaits_heap =
        lacks_heap && is_worth_waiting(&fresh.picture->facts.tracing, now - subject->waiting_since);
    if (subject->awaits_heap)
        drop_stopgaps(&fresh);

    keep_confirmed(subject, &fresh, now);
    if (fresh.suspicions.count > 0 || subject->awaits_heap)
        subject->doubted_since = 0;
    else if (subject->doubted_since == 0)
        subject->doubted_since = now;
    if (fresh.suspicions.count == 0 && subject->suspect.suspicions.count > 0 &&
        (subject->awaits_heap || now - subject->doubted_since < LINGER_SECONDS)) {
        subject->suspect.wants_heap |= fresh.wants_heap;
        suspect_clear(&fresh);
        return;
    }
    suspect_clear(&subject->suspect);
    subject->suspect = fresh;
}

void subject_observe(struct subject *subject, const struct worker_reading *reading, double now,
                     enum mode mode)
{
    struct worker_picture *picture = history_add(&subject->history, reading, now);

    picture->role = subject->role->id;
    worker_picture_release(subject->suspect.picture);
    subject->suspect.picture = picture;
    if (!subject->has_started_up)
        subject->started_up_bytes = picture->memory_bytes;
    subject->has_started_up = subject->history.tracks[MEASURE_MEMORY].series.has_begun;
    if (reading->facts.exit.reason == STILL_RUNNING && now >= subject->next_judgement) {
        judge(subject, now, mode);
        subject->next_judgement = now + JUDGEMENT_SECONDS;
    }
}

void subject_restart(struct subject *subject)
{
    history_clear(&subject->history);
    suspect_clear(&subject->suspect);
    subject->candidates.count = 0;
    subject->waiting_since = 0;
    subject->awaits_heap = subject->has_started_up = false;
}

/* One that dies while a window is awaited still leaves what its pages say. */
void subject_bury(struct subject *subject)
{
    const struct worker_picture *picture = subject->suspect.picture;
    const struct track *memory = &subject->history.tracks[MEASURE_MEMORY];
    bool is_short = memory->series.now - memory->series.start < 2 * SHORTEST_TREND_SECONDS;

    if (subject->suspect.suspicions.count == 0 && (is_short || subject->awaits_heap)) {
        if (!subject->awaits_heap)
            history_judge_life(&subject->history, picture->facts.since, memory->series.now);
        struct suspect last = suspect_by(subject, !subject->awaits_heap);

        suspect_clear(&subject->suspect);
        subject->suspect = last;
    }
    subject->suspect.growth = picture->memory_bytes - subject->started_up_bytes;
    role_bury(subject->role, &subject->suspect,
              memory->shape.kind != SHAPE_TOO_EARLY || subject->suspect.suspicions.count > 0);
}

/* Once a few have come and gone, a role's young workers are no reason to wait. */
bool subject_is_undecided(const struct subject *subject)
{
    const struct shape *shape = &subject->history.tracks[MEASURE_MEMORY].shape;

    if (shape->kind != SHAPE_TOO_EARLY)
        return shape->is_rising || subject->candidates.count > 0;
    return subject->role->exited < FEWEST_SHORT_LIVES ||
           (subject->role->generations.count > 0 &&
            subject->role->generations.count < FEWEST_SHORT_LIVES);
}

void subject_destroy(struct subject *subject)
{
    history_clear(&subject->history);
    suspect_clear(&subject->suspect);
    vec_free(&subject->candidates);
    free(subject);
}
