#include "config.h"

#include "ui/notifier.h"

#include <glib/gi18n-lib.h>

#include <libnotify/notify.h>

#define GATHER_MS 500
#define QUIET_MS 3000
#define MAX_LINES 4

typedef struct
{
  guint n_events;
  char *summary;  /* of the first */
  char *detail;   /* of the first */
  GString *lines; /* the first few summaries */
} Burst;

struct _HelmNotifier
{
  GObject parent_instance;
  Burst jobs;
  Burst hosts;
  guint n_failed;
  guint timer_id;
};

G_DEFINE_FINAL_TYPE (HelmNotifier, helm_notifier, G_TYPE_OBJECT)

static GThreadPool *sender; /* one for all grids, since libnotify has global state */

/* libnotify waits for the desktop's answer, so only this one thread uses it. The private context keeps its
 * signals off the main thread. */
static void
send_in_thread (gpointer data, gpointer user_data)
{
  g_auto (GStrv) texts = data;
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GError) error = NULL;
  NotifyNotification *notification;

  g_main_context_push_thread_default (context);
  notify_init ("Gridhelm");
  notification = notify_notification_new (texts[0], texts[1], HELM_APP_ID);
  notify_notification_set_hint (notification, "desktop-entry", g_variant_new_string (HELM_APP_ID));
  if (!notify_notification_show (notification, &error))
    g_debug ("No notification was shown: %s", error->message);
  g_object_unref (notification);
  notify_uninit ();
  while (g_main_context_iteration (context, FALSE))
    continue;
  g_main_context_pop_thread_default (context);
}

static void
burst_clear (Burst *burst)
{
  g_free (burst->summary);
  g_free (burst->detail);
  if (burst->lines)
    g_string_free (burst->lines, TRUE);
  *burst = (Burst){ 0 };
}

static void
send_burst (Burst *burst, const char *summary_of_many)
{
  GStrv texts;

  if (burst->n_events == 0)
    return;
  /* Summaries are plain text, but bodies are markup. */
  texts = g_new0 (char *, 3);
  texts[0] = g_strdup (burst->n_events == 1 ? burst->summary : summary_of_many);
  texts[1] = g_markup_escape_text (burst->n_events == 1 ? burst->detail : burst->lines->str, -1);
  g_thread_pool_push (sender, texts, NULL);
  burst_clear (burst);
}

static char *
summarize_jobs (guint n_ended, guint n_failed)
{
  if (n_failed == 0)
    return g_strdup_printf (ngettext ("%u job ended", "%u jobs ended", n_ended), n_ended);
  return g_strdup_printf (ngettext ("%u job ended, %u failed", "%u jobs ended, %u failed", n_ended), n_ended,
                          n_failed);
}

static void
on_timer (gpointer data)
{
  HelmNotifier *self = data;
  guint n_lost = self->hosts.n_events;
  g_autofree char *jobs = summarize_jobs (self->jobs.n_events, self->n_failed);
  g_autofree char *hosts =
      g_strdup_printf (ngettext ("%u host is lost", "%u hosts are lost", n_lost), n_lost);

  self->timer_id = self->jobs.n_events + n_lost > 0 ? g_timeout_add_once (QUIET_MS, on_timer, self) : 0;
  self->n_failed = 0;
  send_burst (&self->jobs, jobs);
  send_burst (&self->hosts, hosts);
}

static void
add_event (HelmNotifier *self, Burst *burst, const char *summary, const char *detail)
{
  if (++burst->n_events == 1)
    {
      burst->summary = g_strdup (summary);
      burst->detail = g_strdup (detail);
      burst->lines = g_string_new (summary);
    }
  else if (burst->n_events <= MAX_LINES + 1)
    g_string_append_printf (burst->lines, "\n%s", burst->n_events <= MAX_LINES ? summary : "…");
  if (!self->timer_id)
    self->timer_id = g_timeout_add_once (GATHER_MS, on_timer, self);
}

static void
on_job_ended (HelmNotifier *self, const HelmJobRow *job)
{
  g_autofree char *summary = NULL;
  g_autofree char *detail = NULL;

  if (!g_str_equal (job->owner, g_get_user_name ()))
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
  self->n_failed += job->state == HELM_JOB_FAILED;
  add_event (self, &self->jobs, summary, detail);
}

static void
on_host_lost (HelmNotifier *self, const HelmHostRow *host)
{
  g_autofree char *summary = g_strdup_printf (_ ("Host %s is lost"), host->name);

  add_event (self, &self->hosts, summary, host->reason);
}

HelmNotifier *
helm_notifier_new (HelmGridModel *grid)
{
  HelmNotifier *self = g_object_new (HELM_TYPE_NOTIFIER, NULL);

  g_signal_connect_object (grid, "job-ended", G_CALLBACK (on_job_ended), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (grid, "host-lost", G_CALLBACK (on_host_lost), self, G_CONNECT_SWAPPED);
  return self;
}

static void
helm_notifier_finalize (GObject *object)
{
  HelmNotifier *self = HELM_NOTIFIER (object);

  g_clear_handle_id (&self->timer_id, g_source_remove);
  burst_clear (&self->jobs);
  burst_clear (&self->hosts);
  G_OBJECT_CLASS (helm_notifier_parent_class)->finalize (object);
}

static void
helm_notifier_class_init (HelmNotifierClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_notifier_finalize;
  sender = g_thread_pool_new (send_in_thread, NULL, 1, FALSE, NULL);
}

static void
helm_notifier_init (HelmNotifier *self)
{
}
