#include "config.h"

#include "backend/hosts/suspicion.h"

#include <glib/gi18n-lib.h>

#define MAX_OUTCOMES 256
#define MAX_STREAK 24
#define MAX_JOBS_NAMED 6

/* The very same work succeeded elsewhere; or the failure is merely out of place among its neighbours. */
#define STRONG 2
#define WEAK 1
#define ENOUGH 6
#define MIN_NEIGHBOURS 2

struct HelmSuspicion
{
  GArray *outcomes;    /* oldest first */
  GHashTable *streaks; /* the hosts whose streak of failures is long enough to weigh */
};

HelmSuspicion *
helm_suspicion_new (void)
{
  HelmSuspicion *self = g_new0 (HelmSuspicion, 1);

  self->outcomes = g_array_new (FALSE, FALSE, sizeof (HelmOutcome));
  self->streaks = g_hash_table_new (NULL, NULL);
  return self;
}

void
helm_suspicion_free (HelmSuspicion *self)
{
  g_array_unref (self->outcomes);
  g_hash_table_unref (self->streaks);
  g_free (self);
}

static const HelmOutcome *
get (const HelmSuspicion *self, guint index)
{
  return &g_array_index (self->outcomes, HelmOutcome, index);
}

typedef struct
{
  const HelmOutcome *failures[MAX_STREAK]; /* newest first, of different jobs */
  guint length;
  gint64 first_job;
  gint64 last_job;
} Streak;

static Streak
find_streak (const HelmSuspicion *self, const char *host)
{
  Streak streak = { .first_job = G_MAXINT64 };

  for (guint i = self->outcomes->len; i-- > 0 && streak.length < MAX_STREAK;)
    {
      const HelmOutcome *outcome = get (self, i);

      if (outcome->host != host)
        continue;
      if (outcome->succeeded)
        break;
      streak.failures[streak.length++] = outcome;
      streak.first_job = MIN (streak.first_job, outcome->job);
      streak.last_job = MAX (streak.last_job, outcome->job);
    }
  return streak;
}

/* Jobs that were submitted in the midst of the streak's and succeeded elsewhere, less those that failed. */
static int
count_neighbours (const HelmSuspicion *self, const Streak *streak, const char *host)
{
  int count = 0;

  for (guint i = 0; i < self->outcomes->len; i++)
    {
      const HelmOutcome *other = get (self, i);

      if (other->host != host && !other->hearsay && other->job >= streak->first_job &&
          other->job <= streak->last_job)
        count += other->succeeded ? 1 : -MIN_NEIGHBOURS;
    }
  return count;
}

static int
weigh (const HelmSuspicion *self, const Streak *streak, guint index, gboolean has_neighbours)
{
  const HelmOutcome *failure = streak->failures[index];
  gboolean script_works = FALSE;
  gboolean work_works = FALSE;

  for (guint i = 0; i < self->outcomes->len; i++)
    {
      const HelmOutcome *other = get (self, i);

      if (other->host == failure->host || other->hearsay || other->script != failure->script)
        continue;
      if (!other->succeeded)
        return 0;
      script_works = TRUE;
      /* Before the streak, the same work may have met other files. */
      work_works |= other->work == failure->work && other > streak->failures[streak->length - 1];
    }
  if (work_works)
    return STRONG;
  for (guint i = 0; !script_works && i < index; i++)
    if (streak->failures[i]->script == failure->script)
      return 0;
  return has_neighbours && !failure->pinned ? WEAK : 0;
}

static char *
judge (const HelmSuspicion *self, const char *host)
{
  Streak streak = find_streak (self, host);
  gboolean has_neighbours = count_neighbours (self, &streak, host) >= MIN_NEIGHBOURS;
  g_autoptr (GString) jobs = g_string_new (NULL);
  guint n_jobs = 0;
  const char *owner = NULL;
  gboolean one_owner = TRUE;
  int weight = 0;

  for (guint i = streak.length; i-- > 0;)
    {
      int own = weigh (self, &streak, i, has_neighbours);

      weight += own;
      if (own > 0)
        {
          one_owner &= streak.failures[i]->owner && (!owner || owner == streak.failures[i]->owner);
          owner = streak.failures[i]->owner;
        }
      if (own > 0 && ++n_jobs <= MAX_JOBS_NAMED)
        g_string_append_printf (jobs, "%s%" G_GINT64_FORMAT, n_jobs > 1 ? ", " : "", streak.failures[i]->job);
    }
  if (weight < ENOUGH || one_owner)
    return NULL;
  return g_strdup_printf (
      _ ("%u different jobs in a row failed here within seconds (%s%s), while such jobs succeeded on other hosts."),
      n_jobs, jobs->str, n_jobs > MAX_JOBS_NAMED ? ", …" : "");
}

static void
forget_if (HelmSuspicion *self, const HelmOutcome *like, gboolean whole_host)
{
  for (guint i = self->outcomes->len; i-- > 0;)
    if (get (self, i)->host == like->host &&
        (whole_host || (get (self, i)->job == like->job && get (self, i)->succeeded == like->succeeded)))
      g_array_remove_index (self->outcomes, i);
}

const char *
helm_suspicion_add (HelmSuspicion *self, const HelmOutcome *outcome, char **evidence)
{
  GHashTableIter iter;
  const char *host;

  /* An array counts once on each host, however many of its tasks end there. */
  forget_if (self, outcome, FALSE);
  if (self->outcomes->len == MAX_OUTCOMES)
    g_array_remove_index (self->outcomes, 0);
  g_array_append_vals (self->outcomes, outcome, 1);
  if (!outcome->succeeded && find_streak (self, outcome->host).length >= ENOUGH / STRONG)
    g_hash_table_add (self->streaks, (gpointer) outcome->host);

  g_hash_table_iter_init (&iter, self->streaks);
  while (g_hash_table_iter_next (&iter, (gpointer *) &host, NULL))
    if (find_streak (self, host).length < ENOUGH / STRONG)
      g_hash_table_iter_remove (&iter);
    else if ((outcome->succeeded || host == outcome->host) && (*evidence = judge (self, host)))
      {
        g_hash_table_iter_remove (&iter);
        forget_if (self, &(HelmOutcome){ host }, TRUE);
        return host;
      }
  return NULL;
}
