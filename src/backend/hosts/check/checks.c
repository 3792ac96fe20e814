/* A round first questions every agent at once, and then has the hosts try MPI in pairs. */
#include "config.h"

#include "backend/hosts/check/checks.h"
#include "backend/hosts/check/findings.h"
#include "backend/hosts/check/trial.h"
#include "backend/hosts/quarantine.h"
#include "backend/hosts/status.h"
#include "common/error.h"
#include "common/lending.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <grp.h>
#include <math.h>
#include <unistd.h>

#define ANSWER_TIMEOUT_S 20
#define MAX_TRIALS_AT_ONCE 16

typedef enum
{
  TOPIC_USER,
  TOPIC_HOME,
  TOPIC_OPEN_MPI,
  TOPIC_CLOCK,
  TOPIC_SCRATCH,
  TOPIC_MPI,
  N_TOPICS,
} Topic;

static const char *const topic_names[N_TOPICS] = { "user", "home", "open_mpi", "clock", "scratch", "mpi" };

typedef struct Round Round;

/* One host in one round. An agent may answer after the round is over, so each question holds a reference. */
typedef struct Subject
{
  Round *round; /* NULL once it is over */
  char *name;
  HelmCheck *findings[N_TOPICS];
  gint64 asked_ms;
  HelmTrial *trial;
  struct Subject *partner; /* in its trial, if that host's check is to come from it too */
} Subject;

struct Round
{
  HelmChecks *checks;
  HelmRequest *request;
  GPtrArray *subjects;
  char *marker;
  GError *marker_error;
  guint timer;
  guint n_unanswered;
  guint n_trials;
  GHashTable *busy; /* host name → the Subject whose trial runs there */
};

struct HelmChecks
{
  HelmGrid *grid;
  GQueue rounds;    /* the first is under way */
  GHashTable *last; /* host name → Subject */
  HelmIdentity identity;
  guint advance_id;
};

static void
subject_clear (gpointer data)
{
  Subject *self = data;

  for (Topic topic = 0; topic < N_TOPICS; topic++)
    g_clear_pointer (&self->findings[topic], helm_check_free);
  g_free (self->name);
}

static void
subject_unref (gpointer self)
{
  g_rc_box_release_full (self, subject_clear);
}

/* Takes @finding. The first on a topic stands. */
static void
record (Subject *self, Topic topic, HelmCheck *finding)
{
  if (self->findings[topic])
    {
      helm_check_free (finding);
      return;
    }
  finding->host = g_strdup (self->name);
  finding->check = g_strdup (topic_names[topic]);
  finding->time_ms = helm_now_ms ();
  self->findings[topic] = finding;
}

static gboolean advance (gpointer data);

static void
advance_soon (HelmChecks *self)
{
  if (!self->advance_id)
    self->advance_id = g_idle_add_full (G_PRIORITY_DEFAULT, advance, self, NULL);
}

static void
round_free (Round *self)
{
  for (guint i = 0; i < self->subjects->len; i++)
    {
      Subject *subject = self->subjects->pdata[i];

      subject->round = NULL;
      g_clear_pointer (&subject->trial, helm_trial_free);
    }
  if (self->marker)
    unlink (self->marker);
  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_pointer (&self->request, helm_request_drop);
  g_clear_error (&self->marker_error);
  g_ptr_array_unref (self->subjects);
  g_hash_table_unref (self->busy);
  g_free (self->marker);
  g_free (self);
}

/* Questions */

static gboolean
is_awaited (const Subject *subject)
{
  return subject->round && subject->round->n_unanswered > 0;
}

static void
count_answer (Subject *subject)
{
  if (is_awaited (subject) && --subject->round->n_unanswered == 0)
    advance_soon (subject->round->checks);
  subject_unref (subject);
}

static void
on_inspected (GVariant *reply, const GError *error, gpointer data)
{
  static const Topic topics[] = { TOPIC_USER, TOPIC_HOME, TOPIC_CLOCK };
  Subject *subject = data;

  for (gsize i = 0; is_awaited (subject) && error && i < G_N_ELEMENTS (topics); i++)
    record (subject, topics[i], helm_finding_new (HELM_CHECK_FAILED, "%s", error->message));
  if (is_awaited (subject) && reply && subject->round->checks->grid->shared)
    {
      record (subject, TOPIC_USER,
              helm_finding_new (HELM_CHECK_SKIPPED,
                                _ ("On a shared grid, each job’s start checks its owner’s name and uid.")));
      record (
          subject, TOPIC_HOME,
          helm_finding_new (HELM_CHECK_SKIPPED, _ ("A shared grid’s master cannot look into users’ homes.")));
    }
  if (is_awaited (subject) && reply)
    {
      const GError *unmarked = subject->round->marker_error;

      record (subject, TOPIC_USER, helm_judge_user (reply, &subject->round->checks->identity));
      record (subject, TOPIC_HOME,
              unmarked ? helm_finding_new (HELM_CHECK_SKIPPED, "%s", unmarked->message)
                       : helm_judge_home (reply));
      record (subject, TOPIC_CLOCK, helm_judge_clock (reply, subject->asked_ms, helm_now_ms ()));
    }
  count_answer (subject);
}

static double
get_free_scratch (HelmGrid *grid, const char *name)
{
  g_autoptr (GVariant) values =
      g_variant_ref_sink (helm_scheduler_pack_values (grid->scheduler, name, FALSE));
  double bytes = NAN;

  g_variant_lookup (values, "scratch_free", "d", &bytes);
  return bytes;
}

static void
on_probed (GVariant *reply, const GError *error, gpointer data)
{
  Subject *subject = data;

  if (is_awaited (subject))
    record (subject, TOPIC_SCRATCH,
            error ? helm_finding_new (HELM_CHECK_FAILED, "%s", error->message)
                  : helm_judge_scratch (get_free_scratch (subject->round->checks->grid, subject->name)));
  count_answer (subject);
}

static gboolean
on_answers_late (gpointer data)
{
  Round *round = data;

  round->timer = 0;
  round->n_unanswered = 0;
  advance_soon (round->checks);
  return G_SOURCE_REMOVE;
}

static const char *
get_open_mpi (const HelmHost *host)
{
  return host && host->up ? host->facts->open_mpi : NULL;
}

static const char *
find_usual_open_mpi (HelmGrid *grid)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (grid);
  g_autoptr (GHashTable) counts = g_hash_table_new (g_str_hash, g_str_equal);
  const char *usual = NULL;
  guint most = 0;

  for (guint i = 0; i < hosts->len; i++)
    {
      const char *version = helm_object_is_joined (helm_host_get_object (hosts->pdata[i]))
                                ? NULL
                                : get_open_mpi (hosts->pdata[i]);
      guint count = version ? GPOINTER_TO_UINT (g_hash_table_lookup (counts, version)) + 1 : 0;

      if (version)
        g_hash_table_insert (counts, (gpointer) version, GUINT_TO_POINTER (count));
      if (count > most)
        {
          most = count;
          usual = version;
        }
    }
  return usual;
}

static void
give_up_on (Subject *subject, const HelmHost *host)
{
  const char *absent = _ ("The host is not connected.");

  record (subject, TOPIC_USER,
          helm_finding_new (HELM_CHECK_FAILED, "%s", host && host->trouble ? host->trouble : absent));
  for (Topic topic = 0; topic < N_TOPICS; topic++)
    record (subject, topic, helm_finding_new (HELM_CHECK_SKIPPED, "%s", absent));
}

static void
question (Subject *subject, const char *token)
{
  Round *round = subject->round;
  HelmHost *host = helm_hosts_find (round->checks->grid, subject->name, NULL);

  if (!host || !host->up)
    {
      give_up_on (subject, host);
      return;
    }
  subject->asked_ms = helm_now_ms ();
  round->n_unanswered += 2;
  helm_host_call (host, "inspect",
                  helm_dict_new ("marker", helm_variant_new_string (round->marker), "token",
                                 g_variant_new_string (token), NULL),
                  on_inspected, g_rc_box_acquire (subject));
  helm_host_call (host, "probe", helm_dict_new ("tmpdirs", helm_host_pack_tmpdirs (host), NULL), on_probed,
                  g_rc_box_acquire (subject));
}

static void
begin_round (Round *round)
{
  g_autofree char *token = g_uuid_string_random ();

  round->marker = g_strdup_printf ("%s/.gridhelm-check-%s", g_get_home_dir (), token);
  g_file_set_contents_full (round->marker, token, -1, G_FILE_SET_CONTENTS_NONE, 0644, &round->marker_error);
  round->timer = g_timeout_add_seconds (ANSWER_TIMEOUT_S, on_answers_late, round);
  for (guint i = 0; i < round->subjects->len; i++)
    question (round->subjects->pdata[i], token);
}

/* After the answers, which an agent gives only once it has looked at its login environment. */
static void
judge_open_mpi (Round *round)
{
  const char *usual = find_usual_open_mpi (round->checks->grid);

  for (guint i = 0; i < round->subjects->len; i++)
    {
      Subject *subject = round->subjects->pdata[i];
      const HelmHost *host = helm_hosts_find (round->checks->grid, subject->name, NULL);

      if (!host || !host->up)
        give_up_on (subject, host);
      else
        record (subject, TOPIC_OPEN_MPI, helm_judge_open_mpi (host->facts->open_mpi, usual));
    }
}

/* MPI trials */

static gboolean
has_value (gpointer key, gpointer value, gpointer wanted)
{
  return value == wanted;
}

static void
on_tried (const HelmCheck *finding, gpointer data)
{
  Subject *subject = data;
  Round *round = subject->round;

  record (subject, TOPIC_MPI, helm_check_copy (finding));
  if (subject->partner)
    record (subject->partner, TOPIC_MPI, helm_check_copy (finding));
  g_clear_pointer (&subject->trial, helm_trial_free);
  g_hash_table_foreach_remove (round->busy, has_value, subject);
  round->n_trials--;
  advance_soon (round->checks);
}

static gboolean
awaits_trial (const Subject *subject)
{
  return !subject->findings[TOPIC_MPI] && !g_hash_table_contains (subject->round->busy, subject->name);
}

/* So that one host that is disabled or full does not cost another its trial. */
static gboolean
takes_jobs (const HelmHost *host, GHashTable *shut_out)
{
  g_autoptr (HelmHostRow) row = helm_host_describe (host, shut_out);

  return row->state == HELM_HOST_UP && row->slots_used < row->slots && !row->closed && !row->reclaimed &&
         !helm_object_is_joined (helm_host_get_object (host));
}

static gboolean
can_partner (const Round *round, const HelmHost *host, const HelmHost *other, GHashTable *shut_out)
{
  return other != host && g_strcmp0 (get_open_mpi (other), get_open_mpi (host)) == 0 &&
         !g_hash_table_contains (round->busy, other->name) && takes_jobs (other, shut_out);
}

/* A host that awaits a trial too, or else, once no trial is in the way, any other. */
static const HelmHost *
find_partner (Subject *subject, const HelmHost *host, GHashTable *shut_out)
{
  Round *round = subject->round;
  g_autoptr (GPtrArray) hosts = NULL;

  for (guint i = 0; i < round->subjects->len; i++)
    {
      Subject *candidate = round->subjects->pdata[i];
      const HelmHost *other =
          awaits_trial (candidate) ? helm_hosts_find (host->grid, candidate->name, NULL) : NULL;

      if (other && can_partner (round, host, other, shut_out))
        {
          subject->partner = candidate;
          return other;
        }
    }
  hosts = round->n_trials == 0 ? helm_hosts_list (host->grid) : g_ptr_array_new ();
  for (guint i = 0; i < hosts->len; i++)
    if (can_partner (round, host, hosts->pdata[i], shut_out))
      return hosts->pdata[i];
  return NULL;
}

static void
begin_trial (Subject *subject, GHashTable *shut_out)
{
  Round *round = subject->round;
  HelmGrid *grid = round->checks->grid;
  const HelmHost *host = helm_hosts_find (grid, subject->name, NULL);
  const HelmHost *partner;

  if (!get_open_mpi (host))
    record (
        subject, TOPIC_MPI,
        helm_finding_new (HELM_CHECK_SKIPPED, _ ("MPI was not tried, because the host has no Open MPI.")));
  else if (grid->shared)
    record (subject, TOPIC_MPI,
            helm_finding_new (HELM_CHECK_SKIPPED,
                              _ ("MPI was not tried, because a shared grid’s master may not own jobs.")));
  else if (!takes_jobs (host, shut_out))
    record (
        subject, TOPIC_MPI,
        helm_finding_new (
            HELM_CHECK_SKIPPED,
            _ ("MPI was not tried, because the host is disabled, quarantined, full or not lent for it.")));
  else if ((partner = find_partner (subject, host, shut_out)))
    {
      g_hash_table_insert (round->busy, g_strdup (host->name), subject);
      g_hash_table_insert (round->busy, g_strdup (partner->name), subject);
      round->n_trials++;
      subject->trial = helm_trial_new (grid->folder, host->name, partner->name, on_tried, subject);
    }
  else if (round->n_trials == 0)
    record (subject, TOPIC_MPI,
            helm_finding_new (HELM_CHECK_SKIPPED,
                              _ ("MPI was not tried, because no other host has a free slot and Open MPI %s."),
                              get_open_mpi (host)));
}

static void
begin_trials (Round *round)
{
  g_autoptr (GHashTable) shut_out = helm_hosts_find_shut_out (round->checks->grid);

  for (guint i = 0; i < round->subjects->len && round->n_trials < MAX_TRIALS_AT_ONCE; i++)
    if (awaits_trial (round->subjects->pdata[i]))
      begin_trial (round->subjects->pdata[i], shut_out);
}

/* Requests */

static GVariant *
pack_last (HelmChecks *self, const GPtrArray *subjects)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_check_type ());

  for (guint i = 0; i < subjects->len; i++)
    {
      const Subject *last = g_hash_table_lookup (self->last, ((const Subject *) subjects->pdata[i])->name);

      for (Topic topic = 0; last && topic < N_TOPICS; topic++)
        helm_table_builder_add (rows, last->findings[topic]);
    }
  return helm_dict_new ("checks", helm_table_builder_end (rows), NULL);
}

static void
end_round (Round *round)
{
  for (guint i = 0; i < round->subjects->len; i++)
    {
      Subject *subject = round->subjects->pdata[i];

      for (Topic topic = 0; topic < N_TOPICS; topic++)
        record (
            subject, topic,
            helm_finding_new (HELM_CHECK_FAILED,
                              _ ("The host did not answer in %d s: a disk or the user directory may hang."),
                              ANSWER_TIMEOUT_S));
      g_hash_table_replace (round->checks->last, subject->name, g_rc_box_acquire (subject));
    }
  helm_request_finish (g_steal_pointer (&round->request), pack_last (round->checks, round->subjects), NULL);
  round_free (round);
}

static gboolean
advance (gpointer data)
{
  HelmChecks *self = data;
  Round *round;

  self->advance_id = 0;
  while ((round = g_queue_peek_head (&self->rounds)))
    {
      if (!round->marker)
        begin_round (round);
      if (round->n_unanswered > 0)
        break;
      judge_open_mpi (round);
      begin_trials (round);
      if (round->n_trials > 0)
        break;
      end_round (g_queue_pop_head (&self->rounds));
    }
  return G_SOURCE_REMOVE;
}

/* By name, and each once. */
static GPtrArray *
list_subjects (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "names");
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) hosts = helm_hosts_list (grid);
  GPtrArray *subjects;

  for (const char *const *name = helm_strv (names); *name; name++)
    {
      HelmHost *host = helm_hosts_find (grid, *name, error);

      if (!host)
        return NULL;
      g_hash_table_add (named, host);
    }
  subjects = g_ptr_array_new_with_free_func (subject_unref);
  for (guint i = 0; i < hosts->len; i++)
    if (!names || g_hash_table_contains (named, hosts->pdata[i]))
      {
        Subject *subject = g_rc_box_new0 (Subject);

        subject->name = g_strdup (((const HelmHost *) hosts->pdata[i])->name);
        g_ptr_array_add (subjects, subject);
      }
  return subjects;
}

static GStrv
list_own_groups (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  int n_groups = MAX (getgroups (0, NULL), 0);
  g_autofree gid_t *ids = g_new (gid_t, n_groups + 1);

  n_groups = getgroups (n_groups, ids);
  for (int i = 0; i < n_groups; i++)
    {
      const struct group *group = getgrgid (ids[i]);

      if (group)
        g_strv_builder_add (names, group->gr_name);
    }
  return g_strv_builder_end (names);
}

GVariant *
helm_checks_serve (HelmChecks *self, HelmRequest *request, GError **error)
{
  g_autoptr (GPtrArray) subjects = list_subjects (self->grid, request, error);
  Round *round;

  if (!subjects || helm_dict_get_bool (request->body, "cached"))
    return subjects ? pack_last (self, subjects) : NULL;
  if (!self->identity.user)
    self->identity = (HelmIdentity){ g_get_user_name (), geteuid (), list_own_groups () };

  round = g_new (Round, 1);
  *round = (Round){ self, helm_request_defer (request), g_steal_pointer (&subjects),
                    .busy = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  for (guint i = 0; i < round->subjects->len; i++)
    ((Subject *) round->subjects->pdata[i])->round = round;
  g_queue_push_tail (&self->rounds, round);
  advance_soon (self);
  return NULL;
}

HelmChecks *
helm_checks_new (HelmGrid *grid)
{
  HelmChecks *self = g_new0 (HelmChecks, 1);

  self->grid = grid;
  self->last = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, subject_unref);
  return self;
}

void
helm_checks_free (HelmChecks *self)
{
  g_queue_clear_full (&self->rounds, (GDestroyNotify) round_free);
  g_clear_handle_id (&self->advance_id, g_source_remove);
  g_hash_table_unref (self->last);
  g_strfreev (self->identity.groups);
  g_free (self);
}
