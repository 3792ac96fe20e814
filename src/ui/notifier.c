#include "config.h"

#include "ui/desktop-notes.h"
#include "ui/notifier.h"
#include "ui/preferences.h"
#include "ui/roles/rights.h"

#include <glib/gi18n-lib.h>

#define GATHER_MS 500
#define QUIET_MS 3000
#define MAX_LINES 4

typedef enum
{
  TOPIC_ENDED,
  TOPIC_STALLED,
  TOPIC_HOSTS,
  N_TOPICS,
} Topic;

/* Events with no quiet moment between them. They share one notification, which is updated. */
typedef struct
{
  guint serial;
  guint n_events;
  guint n_shown;
  guint n_failed;
  char *summary; /* these three are of the first event */
  char *detail;
  GVariant *subject; /* a job's id or a host's name */
  GString *lines;    /* the first few summaries */
} Burst;

struct _HelmNotifier
{
  GObject parent_instance;
  HelmGridModel *grid; /* borrowed from the window */
  GtkWindow *window;   /* which owns this */
  Burst bursts[N_TOPICS];
  guint timer_id;
};

G_DEFINE_FINAL_TYPE (HelmNotifier, helm_notifier, G_TYPE_OBJECT)

static void
burst_clear (Burst *burst)
{
  g_free (burst->summary);
  g_free (burst->detail);
  g_clear_pointer (&burst->subject, g_variant_unref);
  if (burst->lines)
    g_string_free (burst->lines, TRUE);
  *burst = (Burst){ 0 };
}

static char *
summarize (Topic topic, const Burst *burst)
{
  guint n = burst->n_events;

  if (n == 1)
    return g_strdup (burst->summary);
  if (topic == TOPIC_HOSTS)
    return g_strdup_printf (ngettext ("%u host is out of service", "%u hosts are out of service", n), n);
  if (topic == TOPIC_STALLED)
    return g_strdup_printf (ngettext ("%u job needs attention", "%u jobs need attention", n), n);
  if (burst->n_failed == 0)
    return g_strdup_printf (ngettext ("%u job ended", "%u jobs ended", n), n);
  return g_strdup_printf (ngettext ("%u job ended, %u failed", "%u jobs ended, %u failed", n), n,
                          burst->n_failed);
}

static void
show_burst (HelmNotifier *self, Topic topic, Burst *burst)
{
  g_autofree char *summary = summarize (topic, burst);
  HelmNote *note = helm_note_new (self->window, burst->serial, summary,
                                  burst->n_events == 1 ? burst->detail : burst->lines->str);

  helm_note_add_action (note, _ ("Show"), topic == TOPIC_HOSTS ? "win.show-host" : "win.show-job",
                        burst->subject);
  if (topic == TOPIC_HOSTS && burst->n_events == 1 && !helm_grid_get_refusal (self->grid, "host-enable"))
    helm_note_add_action (note, _ ("Disable Host"), "grid.use-host",
                          g_variant_new ("(s@sb)", "", burst->subject, FALSE));
  helm_note_show (note);
  burst->n_shown = burst->n_events;
}

static void
on_timer (gpointer data)
{
  HelmNotifier *self = data;

  self->timer_id = 0;
  for (Topic topic = 0; topic < N_TOPICS; topic++)
    if (self->bursts[topic].n_events == self->bursts[topic].n_shown)
      burst_clear (&self->bursts[topic]);
    else
      {
        show_burst (self, topic, &self->bursts[topic]);
        if (!self->timer_id)
          self->timer_id = g_timeout_add_once (QUIET_MS, on_timer, self);
      }
}

static void
add_event (HelmNotifier *self, Topic topic, const char *summary, const char *detail, GVariant *subject)
{
  static guint last_serial;
  g_autoptr (GVariant) owned = g_variant_ref_sink (subject);
  Burst *burst = &self->bursts[topic];

  if (++burst->n_events == 1)
    {
      burst->serial = ++last_serial;
      burst->summary = g_strdup (summary);
      burst->detail = g_strdup (detail);
      burst->subject = g_steal_pointer (&owned);
      burst->lines = g_string_new (summary);
    }
  else if (burst->n_events <= MAX_LINES + 1)
    g_string_append_printf (burst->lines, "\n%s", burst->n_events <= MAX_LINES ? summary : "…");
  if (!self->timer_id)
    self->timer_id = g_timeout_add_once (GATHER_MS, on_timer, self);
}

static gboolean
is_wanted (const char *kind)
{
  return helm_preference_get_bool (HELM_NOTIFICATIONS_GROUP, kind, TRUE);
}

static gboolean
is_own (HelmGridModel *grid, const HelmJobRow *job)
{
  return g_strcmp0 (job->owner, helm_grid_model_get_user (grid)) == 0;
}

static void
on_job_ended (HelmNotifier *self, const HelmJobRow *job, HelmGridModel *grid)
{
  g_autofree char *summary = NULL;
  g_autofree char *detail = NULL;

  /* A child's end is news for its parent. */
  if (job->parent || !is_own (grid, job) || !is_wanted (helm_job_state_name (job->state)))
    return;
  if (job->state == HELM_JOB_DONE)
    summary = g_strdup_printf (_ ("Job %ld “%s” is done"), (long) job->id, job->name);
  else if (job->state == HELM_JOB_DELETED)
    summary = g_strdup_printf (_ ("Job %ld “%s” was deleted"), (long) job->id, job->name);
  else
    summary = g_strdup_printf (_ ("Job %ld “%s” failed"), (long) job->id, job->name);
  if (*job->reason || job->exit_status == HELM_NO_EXIT_STATUS)
    detail = g_strdup (job->reason);
  else
    detail = g_strdup_printf (_ ("Exit status %ld"), (long) job->exit_status);
  self->bursts[TOPIC_ENDED].n_failed += job->state == HELM_JOB_FAILED;
  add_event (self, TOPIC_ENDED, summary, detail, g_variant_new_int64 (job->id));
}

static void
on_job_stuck (HelmNotifier *self, const HelmJobRow *job, HelmGridModel *grid)
{
  g_autofree char *summary =
      g_strdup_printf (job->stalled ? _ ("Job %ld “%s” has stalled") : _ ("Job %ld “%s” is in error"),
                       (long) job->id, job->name);

  if (is_own (grid, job) && is_wanted ("stuck"))
    add_event (self, TOPIC_STALLED, summary, job->reason, g_variant_new_int64 (job->id));
}

static void
on_host_lost (HelmNotifier *self, const HelmHostRow *host)
{
  g_autofree char *summary = g_strdup_printf (
      host->state == HELM_HOST_QUARANTINED ? _ ("Host %s is quarantined") : _ ("Host %s is lost"),
      host->name);

  if (is_wanted ("hosts"))
    add_event (self, TOPIC_HOSTS, summary, host->reason, g_variant_new_string (host->name));
}

HelmNotifier *
helm_notifier_new (GtkWindow *window, HelmGridModel *grid)
{
  HelmNotifier *self = g_object_new (HELM_TYPE_NOTIFIER, NULL);

  self->window = window;
  self->grid = grid;
  g_signal_connect_object (grid, "job-ended", G_CALLBACK (on_job_ended), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (grid, "job-stuck", G_CALLBACK (on_job_stuck), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (grid, "host-lost", G_CALLBACK (on_host_lost), self, G_CONNECT_SWAPPED);
  return self;
}

static void
helm_notifier_finalize (GObject *object)
{
  HelmNotifier *self = HELM_NOTIFIER (object);

  g_clear_handle_id (&self->timer_id, g_source_remove);
  for (Topic topic = 0; topic < N_TOPICS; topic++)
    burst_clear (&self->bursts[topic]);
  G_OBJECT_CLASS (helm_notifier_parent_class)->finalize (object);
}

static void
helm_notifier_class_init (HelmNotifierClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_notifier_finalize;
}

static void
helm_notifier_init (HelmNotifier *self)
{
}
