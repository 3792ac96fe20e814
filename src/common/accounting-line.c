#include "common/accounting-line.h"

#include <string.h>

static gsize
count_colons (const char *text)
{
  gsize n = 0;

  for (; *text; text++)
    n += *text == ':';
  return n;
}

/* Grid Engine 8.1 writes the byte 255 for a colon. Other versions leave those of the category as they are. */
gboolean
helm_accounting_line_split (char *line, char *fields[HELM_ACCT_N_FIELDS])
{
  gsize n_cells = count_colons (line) + 1;

  /* With that many, a record was cut short and the next one written after it. */
  if (n_cells < HELM_ACCT_N_FIELDS || n_cells >= HELM_ACCT_N_FIELDS + HELM_ACCT_CATEGORY)
    return FALSE;
  for (HelmAcctField field = 0; field < HELM_ACCT_N_FIELDS; field++)
    {
      fields[field] = strsep (&line, ":");
      for (; field == HELM_ACCT_CATEGORY && n_cells > HELM_ACCT_N_FIELDS; n_cells--)
        strsep (&line, ":")[-1] = ':';
      g_strdelimit (fields[field], "\xff", ':');
    }
  return TRUE;
}
