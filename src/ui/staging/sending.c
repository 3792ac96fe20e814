#include "config.h"

#include "common/error.h"
#include "common/staging/carrier.h"
#include "common/submit/staging.h"
#include "ui/staging/sending.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  HelmUplink *uplink;
  HelmJobSpec *spec;
  gboolean strict;
  GtkProgressBar *bar;
  GCancellable *cancellable;
  HelmReplyFunc on_reply;
  gpointer user_data;
  char *token; /* NULL until the upload has begun */
} Sending;

static void
sending_free (Sending *self)
{
  g_object_unref (self->uplink);
  helm_job_spec_free (self->spec);
  g_clear_weak_pointer (&self->bar);
  g_clear_object (&self->cancellable);
  g_free (self->token);
  g_free (self);
}

static void
submit (const Sending *self)
{
  helm_uplink_call (self->uplink, "job-submit",
                    helm_dict_new ("spec", helm_job_spec_pack (self->spec), "strict",
                                   g_variant_new_boolean (self->strict), NULL),
                    self->cancellable, self->on_reply, self->user_data);
}

static void
show_progress (GtkProgressBar *bar, GVariant *state)
{
  gint64 done_bytes = helm_dict_get_int (state, "done_bytes");
  gint64 total_bytes = helm_dict_get_int (state, "total_bytes");
  const char *deed = helm_dict_get_bool (state, "reading") || total_bytes == 0 ? _ ("Reading the inputs")
                                                                               : _ ("Sending the inputs");
  g_autofree char *progress = helm_format_progress (done_bytes, total_bytes);
  g_autofree char *text = g_strconcat (deed, total_bytes ? ": " : NULL, progress, NULL);

  gtk_progress_bar_set_text (bar, text);
  gtk_progress_bar_set_fraction (bar, MIN ((double) done_bytes / (double) MAX (total_bytes, 1), 1));
  gtk_widget_show (GTK_WIDGET (bar));
}

static void
ask_in_thread (GTask *task, gpointer site, gpointer body, GCancellable *cancellable)
{
  GError *error = NULL;
  GVariant *state = helm_site_ask (site, "stage-inputs", body, &error);

  if (state)
    g_task_return_pointer (task, state, (GDestroyNotify) g_variant_unref);
  else
    g_task_return_error (task, error);
}

static void ask (Sending *self);

static void
on_answer (GObject *site, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) state = g_task_propagate_pointer (G_TASK (result), &error);
  Sending *self = data;

  if (state && !helm_dict_get_bool (state, "finished"))
    {
      if (self->bar)
        show_progress (self->bar, state);
      ask (self);
      return;
    }
  if (self->bar)
    gtk_widget_hide (GTK_WIDGET (self->bar));
  if (state)
    {
      g_free (self->spec->stage_manifest);
      self->spec->stage_manifest = g_strdup (helm_dict_get_text (state, "manifest"));
      submit (self);
    }
  else if (!g_cancellable_is_cancelled (self->cancellable))
    {
      /* Whatever its kind, it is not one that a preview of the job would find again. */
      error->code = HELM_ERROR_FAILED;
      self->on_reply (NULL, error, self->user_data);
    }
  sending_free (self);
}

static void
ask (Sending *self)
{
  g_autoptr (GTask) task =
      g_task_new (helm_uplink_get_site (self->uplink), self->cancellable, on_answer, self);
  GVariant *spec = self->token ? NULL : helm_job_spec_pack (self->spec);
  GVariant *body;

  if (!self->token)
    self->token = g_uuid_string_random ();
  body = helm_dict_new ("token", g_variant_new_string (self->token), "spec", spec, "grid",
                        helm_variant_new_string (helm_uplink_get_place (self->uplink)->grid), NULL);
  g_task_set_task_data (task, g_variant_ref_sink (body), (GDestroyNotify) g_variant_unref);
  g_task_run_in_thread (task, ask_in_thread);
}

void
helm_send_job (HelmGridModel *grid, const HelmJobSpec *spec, gboolean strict, GtkProgressBar *bar,
               GCancellable *cancellable, HelmReplyFunc on_reply, gpointer user_data)
{
  Sending *self = g_new (Sending, 1);

  *self = (Sending){ g_object_ref (helm_grid_model_get_uplink (grid)), helm_job_spec_copy (spec), strict,
                     .on_reply = on_reply, .user_data = user_data };
  g_set_weak_pointer (&self->bar, bar);
  g_set_object (&self->cancellable, cancellable);
  if (helm_spec_is_staged (spec))
    {
      ask (self);
      return;
    }
  submit (self);
  sending_free (self);
}
