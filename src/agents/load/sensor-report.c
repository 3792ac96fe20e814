#include "config.h"

#include "agents/load/sensor-report.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_QUOTED_BYTES 60

void
helm_sensor_report_clear (HelmSensorReport *self)
{
  g_clear_pointer (&self->values, g_strfreev);
  g_clear_pointer (&self->global_values, g_strfreev);
  g_clear_pointer (&self->problem, g_free);
}

/* node1 and node1.example.org are the same host. */
static gboolean
is_this_host (const char *name, const char *const *hosts)
{
  for (; *hosts; hosts++)
    {
      gsize n = MIN (strlen (name), strlen (*hosts));

      if (n > 0 && g_ascii_strncasecmp (name, *hosts, n) == 0 &&
          (name[n] == (*hosts)[n] || name[n] == '.' || (*hosts)[n] == '.'))
        return TRUE;
    }
  return FALSE;
}

static void
complain (HelmSensorReport *self, const char *line, gboolean well_formed)
{
  g_autofree char *start = g_strndup (line, MAX_QUOTED_BYTES);
  g_autofree char *shown = helm_printable (start);

  if (!self->problem)
    self->problem =
        g_strdup_printf (well_formed ? _ ("The load sensor printed “%s”, which is for another host")
                                     : _ ("The load sensor printed “%s” instead of HOST:NAME:VALUE"),
                         shown);
}

static void
add_line (HelmSensorReport *self, const char *line, const char *const *hosts, GStrvBuilder *values,
          GStrvBuilder *global_values)
{
  g_auto (GStrv) fields = g_strsplit (line, ":", 3);
  g_autofree char *pair = NULL;

  if (g_strv_length (fields) < 3 || !*g_strstrip (fields[1]) || !*g_strstrip (fields[2]) ||
      strpbrk (fields[1], "= \t") || !g_utf8_validate (line, -1, NULL))
    {
      complain (self, line, FALSE);
      return;
    }
  pair = g_strconcat (fields[1], "=", fields[2], NULL);
  if (g_ascii_strcasecmp (g_strstrip (fields[0]), "global") == 0)
    g_strv_builder_add (global_values, pair);
  else if (is_this_host (fields[0], hosts))
    g_strv_builder_add (values, pair);
  else
    complain (self, line, TRUE);
}

gboolean
helm_sensor_report_take (HelmSensorReport *self, GString *output, const char *const *hosts)
{
  g_autoptr (GStrvBuilder) values = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) global_values = g_strv_builder_new ();
  const char *at = output->str;
  const char *newline;

  helm_sensor_report_clear (self);
  if (g_str_has_prefix (at, BYTE_ORDER_MARK))
    at += strlen (BYTE_ORDER_MARK);
  for (; (newline = memchr (at, '\n', output->str + output->len - at)); at = newline + 1)
    {
      g_autofree char *line = g_strndup (at, newline - at);

      if (g_ascii_strcasecmp (g_strstrip (line), "end") == 0)
        {
          self->values = g_strv_builder_end (values);
          self->global_values = g_strv_builder_end (global_values);
          g_string_erase (output, 0, newline + 1 - output->str);
          return TRUE;
        }
      if (*line && g_ascii_strcasecmp (line, "begin") != 0)
        add_line (self, line, hosts, values, global_values);
    }
  return FALSE;
}
