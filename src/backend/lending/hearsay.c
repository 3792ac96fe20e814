#include "config.h"

#include "backend/lending/hearsay.h"
#include "common/text.h"

#include <limits.h>

#define MAX_TEXT_BYTES 1024
#define MAX_TEXTS 256
#define MAX_NUMBER ((gint64) 1 << 50)
#define MAX_EXIT_STATUS 255

gboolean
helm_host_is_users_own (const HelmHost *host)
{
  return *helm_object_get (helm_host_get_object (host), "agent_user") != '\0';
}

static void
cut (char *text, gsize max_bytes)
{
  if (text)
    text[strnlen (text, max_bytes)] = '\0';
}

static void
limit_text (char **text)
{
  g_autofree char *given = *text;

  cut (given, MAX_TEXT_BYTES);
  *text = given ? helm_printable (given) : NULL;
}

static void
limit_texts (GStrv texts)
{
  for (guint i = 0, n = texts ? g_strv_length (texts) : 0; i < n; i++)
    if (i < MAX_TEXTS)
      limit_text (&texts[i]);
    else
      g_clear_pointer (&texts[i], g_free);
}

void
helm_hearsay_limit (const HelmRecordType *type, gpointer record)
{
  for (guint i = 0; i < type->n_fields; i++)
    {
      gpointer member = G_STRUCT_MEMBER_P (record, type->fields[i].offset);
      gint64 *whole = member;
      double *real = member;

      switch (type->fields[i].type)
        {
        case HELM_FIELD_INT:
          *whole = CLAMP (*whole, 0, MAX_NUMBER);
          break;
        case HELM_FIELD_DOUBLE:
          *real = *real > 0 ? MIN (*real, (double) MAX_NUMBER) : 0;
          break;
        case HELM_FIELD_TEXT:
          limit_text (member);
          break;
        case HELM_FIELD_TEXTS:
          limit_texts (*(GStrv *) member);
          break;
        case HELM_FIELD_STRING:
          cut (*(char **) member, PATH_MAX);
          break;
        default:
          break;
        }
    }
}

void
helm_hearsay_limit_facts (HelmHostFacts *facts)
{
  helm_hearsay_limit (helm_host_facts_type (), facts);
  facts->num_proc = MIN (facts->num_proc, HELM_MAX_SLOTS);
}

void
helm_hearsay_limit_report (HelmReport *report, gint64 age_ms)
{
  helm_hearsay_limit (helm_report_type (), report);
  report->ended_ms = MIN (report->ended_ms, report->started_ms + MAX (age_ms, 0));
  report->exit_status = MIN (report->exit_status, MAX_EXIT_STATUS);
}
