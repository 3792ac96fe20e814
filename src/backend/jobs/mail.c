/* Subjects and fields are Grid Engine's, which people's filters know, and so are not translated. */
#include "backend/jobs/mail.h"
#include "common/quantity.h"
#include "common/text.h"

#include <gio/gio.h>

#define MAX_WAITING_LETTERS 10000

typedef struct
{
  GStrv recipients;
  GBytes *text;
} Letter;

struct HelmMailer
{
  HelmGrid *grid;
  GQueue letters;
  GCancellable *sending; /* NULL unless sendmail runs */
  guint idle_id;
};

static void
letter_free (gpointer data)
{
  Letter *letter = data;

  g_strfreev (letter->recipients);
  g_bytes_unref (letter->text);
  g_free (letter);
}

HelmMailer *
helm_mailer_new (HelmGrid *grid)
{
  HelmMailer *self = g_new0 (HelmMailer, 1);

  self->grid = grid;
  return self;
}

void
helm_mailer_free (HelmMailer *self)
{
  g_cancellable_cancel (self->sending);
  g_clear_object (&self->sending);
  g_clear_handle_id (&self->idle_id, g_source_remove);
  g_queue_clear_full (&self->letters, letter_free);
  g_free (self);
}

static gboolean send_next (gpointer data);

static void
send_soon (HelmMailer *self)
{
  if (!self->sending && !self->idle_id && self->letters.length > 0)
    self->idle_id = g_idle_add_full (G_PRIORITY_DEFAULT, send_next, self, NULL);
}

static void
on_sent (GObject *process, GAsyncResult *result, gpointer data)
{
  HelmMailer *self = data;
  g_autoptr (GError) error = NULL;

  if (g_subprocess_communicate_finish (G_SUBPROCESS (process), result, NULL, NULL, &error))
    g_spawn_check_wait_status (g_subprocess_get_status (G_SUBPROCESS (process)), &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (error)
    g_message ("sendmail failed: %s", error->message);
  g_clear_object (&self->sending);
  send_soon (self);
}

static gboolean
send_next (gpointer data)
{
  HelmMailer *self = data;
  Letter *letter = g_queue_pop_head (&self->letters);
  const char *chosen = helm_object_get (helm_catalog_get_config (self->grid->catalog), "sendmail");
  g_autofree char *program = *chosen ? g_strdup (chosen) : g_find_program_in_path ("sendmail");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  self->idle_id = 0;
  g_strv_builder_add_many (builder, program ? program : "/usr/sbin/sendmail", "-oi", "--", NULL);
  g_strv_builder_addv (builder, (const char **) letter->recipients);
  argv = g_strv_builder_end (builder);
  process = g_subprocess_newv (helm_strv (argv),
                               G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE, &error);
  if (process)
    {
      self->sending = g_cancellable_new ();
      g_subprocess_communicate_async (process, letter->text, self->sending, on_sent, self);
    }
  else
    g_message ("Cannot send mail: %s", error->message);
  letter_free (letter);
  send_soon (self);
  return G_SOURCE_REMOVE;
}

static void
append_time (GString *text, const char *label, gint64 time_ms)
{
  g_autoptr (GDateTime) time = time_ms ? g_date_time_new_from_unix_local (time_ms / 1000) : NULL;
  g_autofree char *formatted = time ? g_date_time_format (time, "%m/%d/%Y %T") : NULL;

  if (formatted)
    g_string_append_printf (text, " %-16s = %s\n", label, formatted);
}

static void
append_field (GString *text, const char *label, char *value)
{
  g_string_append_printf (text, " %-16s = %s\n", label, value);
  g_free (value);
}

static void
append_body (GString *text, const HelmAccount *account)
{
  append_field (text, "User", g_strdup (account->owner));
  append_field (text, "Queue", g_strdup (account->queue));
  append_field (text, "Host", g_strdup (account->hosts));
  append_time (text, "Start Time", account->started_ms);
  append_time (text, "End Time", account->ended_ms);
  if (account->started_ms && account->ended_ms)
    {
      append_field (text, "Wallclock Time",
                    helm_format_time ((double) (account->ended_ms - account->started_ms) / 1000));
      append_field (text, "CPU", helm_format_time (account->user_s + account->system_s));
      append_field (text, "Max vmem", helm_format_memory ((double) account->peak_bytes));
    }
  if (account->exit_status != HELM_NO_EXIT_STATUS)
    append_field (text, "Exit Status", g_strdup_printf ("%d", (int) account->exit_status));
  if (account->reason)
    append_field (text, "Reason", helm_printable (account->reason));
}

/* RFC 2047 words, each short enough for a line and ending at a whole character. */
static void
append_header_text (GString *text, const char *value)
{
  if (g_str_is_ascii (value))
    {
      g_string_append (text, value);
      return;
    }
  while (*value)
    {
      const char *end = value;
      g_autofree char *encoded = NULL;

      while (*end && end - value < 36)
        end = g_utf8_next_char (end);
      encoded = g_base64_encode ((const guchar *) value, end - value);
      g_string_append_printf (text, "=?UTF-8?B?%s?=%s", encoded, *end ? "\n " : "");
      value = end;
    }
}

static void
post (HelmMailer *self, const HelmAttempt *attempt, const char *occasions, const char *verb)
{
  const HelmJob *job = attempt->job;
  const HelmAccount *account = attempt->account;
  g_autofree char *subject = NULL;
  g_autofree char *to = NULL;
  Letter *letter;
  GString *text;

  if (!strpbrk (helm_or_empty (job->spec->mail_when), occasions))
    return;
  if (self->letters.length >= MAX_WAITING_LETTERS)
    {
      g_message ("Mail about job %" G_GINT64_FORMAT " is dropped: %d messages wait for sendmail", job->id,
                 MAX_WAITING_LETTERS);
      return;
    }
  letter = g_new0 (Letter, 1);
  letter->recipients = job->spec->mail_to ? g_strdupv (job->spec->mail_to) : g_strsplit (job->owner, ",", 1);
  to = g_strjoinv (", ", letter->recipients);
  subject = g_strdup_printf ("%s %" G_GINT64_FORMAT "%s%s (%s) %s", account->tasks ? "Job-array task" : "Job",
                             job->id, account->tasks ? "." : "", helm_or_empty (account->tasks),
                             account->name, verb);
  text = g_string_new (NULL);
  g_string_append_printf (text, "To: %s\nSubject: ", to);
  append_header_text (text, subject);
  g_string_append_printf (
      text,
      "\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
      "Content-Transfer-Encoding: 8bit\n\n%s\n",
      subject);
  append_body (text, account);
  letter->text = g_string_free_to_bytes (text);
  g_queue_push_tail (&self->letters, letter);
  send_soon (self);
}

void
helm_mailer_attempt_started (HelmMailer *self, const HelmAttempt *attempt)
{
  post (self, attempt, "b", "Started");
}

void
helm_mailer_attempt_suspended (HelmMailer *self, const HelmAttempt *attempt)
{
  post (self, attempt, "s", "Suspended");
}

void
helm_mailer_attempt_ended (HelmMailer *self, const HelmAttempt *attempt)
{
  const HelmAccount *account = attempt->account;

  if (account->failed == HELM_FAILED_NOT)
    post (self, attempt, "e", "Complete");
  else if (account->state == HELM_JOB_WAITING)
    post (self, attempt, "a", "Rescheduled");
  else if (account->state == HELM_JOB_ERROR)
    post (self, attempt, "a", "Set in error state");
  else
    post (self, attempt, "ae", "Aborted");
}
