/* The script that the engine is given for a job, and the notes that are kept in the user's home folder on the
 * cluster: a receipt for each submission, and each task's end where the engine keeps no records. */
#pragma once

#include "backend/engines/cluster/dialect.h"

#define HELM_NOTES_FOLDER ".cache/gridhelm"
#define HELM_NOTES_VARIABLE "helm_notes"
#define HELM_NOTES_SWEEP \
  "find \"$helm_notes\" -mindepth 1 -maxdepth 1 -mtime +90 -exec rm -rf {} + 2>/dev/null"

/* Refuses, by the option's name, what @spec asks for and the engine has not. For a change, only the fields in
 * the a{sv} @changes count. */
gboolean helm_check_translatable (const HelmDialect *dialect, const char *title, const HelmJobSpec *spec,
                                  GVariant *changes, GError **error);

/* The same for a form: adds "job-submit/OPTION" and "job-alter/OPTION" with the reason. */
void helm_add_option_refusals (const HelmDialect *dialect, const char *title, GVariantBuilder *refusals);

/* A command that hands the job to the engine at most once for its token, and prints a receipt. With
 * order->verify 'p' or 'v' it only has the job checked. */
char *helm_launcher_dup_command (const HelmDialect *dialect, const HelmOrder *order, const char *grid_id,
                                 GError **error);
/* A command that prints the receipt. If there is none, it makes sure that the job will never be handed over.
 */
char *helm_receipt_dup_lookup (const char *token);

typedef enum
{
  HELM_RECEIPT_UNKNOWN, /* the engine has not answered */
  HELM_RECEIPT_NEVER_SENT,
  HELM_RECEIPT_NO_FOLDER,
  HELM_RECEIPT_REFUSED,
  HELM_RECEIPT_ACCEPTED,
} HelmReceiptKind;

typedef struct
{
  HelmReceiptKind kind;
  gint64 id;
  char *cwd;
  char *words; /* all else that the engine said, in one line; or NULL */
} HelmReceipt;

void helm_receipt_read (HelmReceipt *self, const HelmDialect *dialect, const char *text);
void helm_receipt_clear (HelmReceipt *self);

/* A command that removes @litter, which has blanks between, and prints the notes of the jobs in @ids. */
char *helm_notes_ask (const char *ids, const char *litter);
/* Adds a HelmSighting for each. */
void helm_notes_read (const HelmOutput *output, GPtrArray *ends);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmReceipt, helm_receipt_clear)
