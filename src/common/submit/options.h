/* The one table of the options of qsub, qrsh, qalter and qresub.
 *
 * Options are first gathered into a list and only then applied, because the command line names the script but
 * overrides its directives. */
#pragma once

#include "common/submit/submission.h"

#define HELM_MAX_OPTIONS 10000
#define HELM_MAX_OPTION_FILES 100 /* which bounds nesting too */
#define HELM_MAX_OPTION_FILE_BYTES (1 << 20)

typedef enum
{
  HELM_FOR_QSUB = 1 << 0,
  HELM_FOR_QRSH = 1 << 1,
  HELM_FOR_QALTER = 1 << 2,
  HELM_FOR_QRESUB = 1 << 3,
} HelmAudience;

typedef enum
{
  /* These set the field of the spec at the option's offset. */
  HELM_OPTION_FLAG,
  HELM_OPTION_YES,
  HELM_OPTION_NO, /* the field is the opposite of the answer */
  HELM_OPTION_CHOICE,
  HELM_OPTION_COUNT,
  HELM_OPTION_PRIORITY,
  HELM_OPTION_DATE,
  HELM_OPTION_TEXT,
  HELM_OPTION_LIST,
  HELM_OPTION_PATHS,
  HELM_OPTION_JOBS,
  /* These set the field of the submission at the option's offset. */
  HELM_OPTION_OWN_FLAG,
  HELM_OPTION_OWN_YES,
  HELM_OPTION_OWN_CHOICE,
  /* Each of these is one option, or nearly. */
  HELM_OPTION_BINDING,
  HELM_OPTION_CONTEXT_ADD,
  HELM_OPTION_CONTEXT_REMOVE,
  HELM_OPTION_CONTEXT_SET,
  HELM_OPTION_DISPLAY,
  HELM_OPTION_FOLDER,
  HELM_OPTION_HOLDS,
  HELM_OPTION_MAIL,
  HELM_OPTION_NAME,
  HELM_OPTION_PE,
  HELM_OPTION_QUEUES,
  HELM_OPTION_RESOURCES,
  HELM_OPTION_TASKS,
  HELM_OPTION_VARIABLES,
  HELM_OPTION_VERIFY,
  /* These have their effect while options are gathered, or are looked up by name. */
  HELM_OPTION_FILE,
  HELM_OPTION_HARD,
  HELM_OPTION_SOFT,
  HELM_OPTION_LOOKED_UP,
  HELM_OPTION_IGNORED,
  HELM_OPTION_REFUSED,
} HelmOptionKind;

typedef struct
{
  const char *name;
  const char *argument; /* as -help shows it; NULL if there is none */
  HelmAudience audience;
  HelmOptionKind kind;
  gsize offset;
  const char *subject; /* what qalter says that it modified */
  const char *help;
} HelmOption;

/* One use of an option. */
typedef struct
{
  const HelmOption *option;
  char *value;  /* empty if the option takes none */
  char *second; /* the slots of -pe; the strategy of -binding after an instance */
  char *place;  /* "job.sh:3", or NULL on the command line */
  gboolean soft;
} HelmGivenOption;

typedef struct
{
  HelmAudience audience;
  char *folder;
  GPtrArray *given; /* HelmGivenOption; later ones win */
  gboolean soft;
  guint n_files;
} HelmOptionList;

HelmOptionList *helm_option_list_new (HelmAudience audience, const char *folder);
void helm_option_list_free (HelmOptionList *self);

/* Takes options from the start of *@words, and leaves it at the first word that is none. */
gboolean helm_option_list_read_words (HelmOptionList *self, const char *const **words, GError **error);
/* Takes the lines of @text that start with @prefix. @source names the text in messages. */
gboolean helm_option_list_read_lines (HelmOptionList *self, const char *text, const char *prefix,
                                      const char *source, GError **error);
gboolean helm_option_list_read_file (HelmOptionList *self, const char *path, GError **error);
/* Moves the options of @later to the end of @self. Its -q, if it has any, replace the earlier ones. */
void helm_option_list_append (HelmOptionList *self, HelmOptionList *later);

/* The value of the last use of an option that no -clear undoes, or NULL. */
const char *helm_option_list_get (const HelmOptionList *self, const char *name);
/* Changes @submission and its spec by each option in turn. Lists grow, and other values are replaced. */
gboolean helm_option_list_apply (const HelmOptionList *self, HelmSubmission *submission, GError **error);

/* The text of -help. */
char *helm_options_help (HelmAudience audience);
/* Its first line and its usage line, which programs read Grid Engine's version from. */
void helm_help_begin (GString *help, const char *command, const char *operands);
void helm_help_add (GString *help, const char *name, const char *argument, const char *text);

/* [[CC]YY]MMDDhhmm[.SS] in local time. */
gboolean helm_parse_date_time (const char *text, gint64 *time_ms);
/* Adds the holds that the letters of "uos" name to @holds. */
gboolean helm_parse_holds (const char *text, gint64 *holds);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmOptionList, helm_option_list_free)
