#include "config.h"

#include "common/job.h"
#include "common/text.h"
#include "ui/charts/units.h"
#include "ui/history/csv.h"

#define TIME_SUFFIX "_ms"
#define BLANKS " \t\r\n"

static void
append_text (GString *csv, const char *bytes)
{
  g_autofree char *text = g_utf8_make_valid (helm_or_empty (bytes), -1);
  char first = text[strspn (text, BLANKS)];

  if (!*text)
    return;
  g_string_append (csv, first && strchr ("=+-@", first) ? "\"'" : "\"");
  for (const char *at = text; *at; at++)
    {
      if (*at == '"')
        g_string_append_c (csv, '"');
      g_string_append_c (csv, *at);
    }
  g_string_append_c (csv, '"');
}

static void
append_int (GString *csv, const HelmField *field, gint64 value)
{
  g_autofree char *time = NULL;

  if (g_str_has_suffix (field->name, TIME_SUFFIX))
    {
      time = value ? helm_format_time_as (value, "%FT%T%:z") : NULL;
      g_string_append (csv, helm_or_empty (time));
    }
  else if (g_str_equal (field->name, "state") && value >= 0 && value <= HELM_JOB_DELETED)
    g_string_append (csv, helm_job_state_name (value));
  else
    g_string_append_printf (csv, "%" G_GINT64_FORMAT, value);
}

void
helm_csv_append_header (GString *csv, const HelmRecordType *type)
{
  for (guint i = 0; i < type->n_fields; i++)
    {
      g_string_append (csv, type->fields[i].name);
      if (g_str_has_suffix (type->fields[i].name, TIME_SUFFIX))
        g_string_truncate (csv, csv->len - strlen (TIME_SUFFIX));
      g_string_append (csv, i + 1 < type->n_fields ? "," : "\r\n");
    }
}

void
helm_csv_append_row (GString *csv, const HelmRecordType *type, gconstpointer row)
{
  for (guint i = 0; i < type->n_fields; i++)
    {
      const HelmField *field = &type->fields[i];
      char number[G_ASCII_DTOSTR_BUF_SIZE];

      if (field->type == HELM_FIELD_BOOL)
        g_string_append (csv, G_STRUCT_MEMBER (gboolean, row, field->offset) ? "true" : "false");
      else if (field->type == HELM_FIELD_INT)
        append_int (csv, field, G_STRUCT_MEMBER (gint64, row, field->offset));
      else if (field->type == HELM_FIELD_DOUBLE)
        g_string_append (csv, g_ascii_formatd (number, sizeof number, "%.3f",
                                               G_STRUCT_MEMBER (double, row, field->offset)));
      else
        append_text (csv, G_STRUCT_MEMBER (const char *, row, field->offset));
      g_string_append (csv, i + 1 < type->n_fields ? "," : "\r\n");
    }
}
