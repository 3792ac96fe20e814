/* job output: copies a job's output file from the host that has it. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/submit/staging.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

#define CHUNK_BYTES (1 << 20)
/* How often --follow looks whether a job has started. */
#define START_CHECK_MS 250

enum
{
  SERIAL_END = 1,
  SERIAL_READ,
};

typedef struct
{
  gint64 id;
  gint64 task;
  gboolean errors;
  GString *path; /* of the file that offset is in */
  gint64 offset;
  GString *kept; /* what is not printed yet */
  gboolean keeps_all;
} Reader;

/* Control characters other than white space could take over the terminal. A character that the end of a
 * chunk has cut stays in @text. */
static void
print_harmless (GString *text)
{
  const char *end = text->str + text->len;
  const char *at = text->str;

  while (at < end)
    {
      gunichar c = g_utf8_get_char_validated (at, end - at);
      gboolean valid = g_unichar_validate (c);
      const char *next = valid ? g_utf8_next_char (at) : at + 1;

      if (c == (gunichar) -2 && *at && end - at < 4)
        break;
      if (valid && (!g_unichar_iscntrl (c) || g_ascii_isspace (*at)))
        fwrite (at, 1, next - at, stdout);
      else
        putchar ('?');
      at = next;
    }
  g_string_erase (text, 0, at - text->str);
}

/* Returns whether the file has more. */
static gboolean
take_chunk (Reader *reader, GVariant *reply)
{
  g_autoptr (GVariant) data = g_variant_lookup_value (reply, "data", G_VARIANT_TYPE_BYTESTRING);
  gsize size = data ? g_variant_get_size (data) : 0;
  const char *path = helm_or_empty (helm_dict_get_string (reply, "path"));
  gboolean is_other_file = reader->offset > 0 && !g_str_equal (path, reader->path->str) &&
                           !helm_staging_has_moved (reader->path->str, path);

  g_string_assign (reader->path, path);
  /* The latest task of an array is now another. */
  if (is_other_file)
    {
      reader->offset = 0;
      return TRUE;
    }
  if (size == 0)
    return FALSE;
  reader->offset = helm_dict_get_int (reply, "offset") + (gint64) size;
  if (reader->keeps_all || isatty (STDOUT_FILENO))
    {
      g_string_append_len (reader->kept, g_variant_get_data (data), (gssize) size);
      if (!reader->keeps_all)
        print_harmless (reader->kept);
    }
  else
    fwrite (g_variant_get_data (data), 1, size, stdout);
  return fflush (stdout) == 0 && reader->offset < helm_dict_get_int (reply, "size");
}

static GVariant *
describe_read (const Reader *reader, gboolean wait)
{
  return helm_dict_new ("id", g_variant_new_int64 (reader->id), "task", g_variant_new_int64 (reader->task),
                        "stderr", g_variant_new_boolean (reader->errors), "offset",
                        g_variant_new_int64 (reader->offset), "length", g_variant_new_int64 (CHUNK_BYTES),
                        "wait", g_variant_new_boolean (wait), NULL);
}

static void
read_to_end (Reader *reader)
{
  for (gboolean more = TRUE; more;)
    {
      g_autoptr (GVariant) reply = helm_cli_call ("job-output", describe_read (reader, FALSE));

      more = take_chunk (reader, reply);
    }
}

/* Reads and the wait for the job's end are under way together, so that neither holds the other up. */
static void
follow (Reader *reader)
{
  HelmChannel *channel = helm_cli_connect (HELM_CONNECT_START);
  g_auto (HelmMessage) message = { 0 };
  g_autoptr (GError) error = NULL;

  helm_channel_send (channel, "job-wait", SERIAL_END,
                     helm_dict_new ("id", g_variant_new_int64 (reader->id), NULL));
  do
    {
      helm_channel_send (channel, "job-output", SERIAL_READ, describe_read (reader, TRUE));
      if (!helm_channel_receive_sync (channel, &message, -1, &error))
        helm_cli_fail (error);
      if (message.serial == SERIAL_READ && g_str_equal (message.kind, "error"))
        g_usleep (START_CHECK_MS * G_TIME_SPAN_MILLISECOND);
      else if (message.serial == SERIAL_READ)
        take_chunk (reader, message.body);
    }
  while (message.serial == SERIAL_READ);

  /* The last read's answer is not wanted. */
  helm_cli_disconnect ();
}

int
helm_ctl_job_output (const HelmCtlLine *line)
{
  g_autoptr (GString) kept = g_string_new (NULL);
  g_autoptr (GString) path = g_string_new (NULL);
  Reader reader = { .errors = line->options[HELM_CTL_STDERR] != NULL,
                    .keeps_all = line->options[HELM_CTL_JSON] != NULL,
                    .path = path,
                    .kept = kept };

  helm_ctl_read_job (line->args[0], &reader.id, &reader.task);
  if (line->options[HELM_CTL_FOLLOW])
    follow (&reader);
  read_to_end (&reader);

  if (reader.keeps_all)
    {
      g_autofree char *text = g_utf8_make_valid (kept->str, (gssize) kept->len);

      helm_json_print (json_pack ("{s:I,s:s}", "id", (json_int_t) reader.id, "output", text));
    }
  return EXIT_SUCCESS;
}
