/* What an engine's module provides: it writes shell commands and reads what they print. It does no I/O and
 * keeps no state, so it can be tested on recorded output. Commands run in a POSIX shell on the login host. */
#pragma once

#include "backend/engines/cluster/survey.h"

/* What one command gave. Both texts end in a NUL. */
typedef struct
{
  const char *text;
  gsize length;
  const char *errors;
  int status;
} HelmOutput;

/* What a survey is to find out, beyond all jobs and hosts. */
typedef struct
{
  const HelmClusterFacts *facts;
  const char *separator; /* a few random characters, which nobody's job name will hold */
  gint64 cursor;         /* that the last survey left, or -1 */
  char *missing;         /* ids of jobs that left the queue with no word of their end, with commas; or NULL */
  char *focus;           /* those whose details are wanted */
  char *unexplained;     /* the few of these that wait, and may cost the scheduler some work */
  char *arrays;          /* those of which only some tasks may be held */
  gboolean has_dependents; /* some job of the user's waits for another */
} HelmInquiry;

/* A job on its way to the engine. Its dependencies are ids of unfinished jobs. */
typedef struct
{
  const HelmJobSpec *spec;
  const HelmClusterFacts *facts;
  const char *token;
  char verify;               /* 'e', 'p' or 'v' as for "qsub -w", or 0 */
  const char *rehold;        /* for a change: a command that puts the job's holds back, if it has any */
  const HelmJobSpec *before; /* for a change: the description that it replaces */
} HelmOrder;

typedef struct
{
  const char *name;
  const char *preamble; /* runs once for each login */

  const char *const *probe;
  gboolean (*read_probe) (const HelmOutput *outputs, HelmClusterFacts *facts, GError **error);
  /* Adds "request" or "request/variety" with a sentence for each thing that this user cannot do. */
  void (*add_refusals) (const HelmClusterFacts *facts, GVariantBuilder *refusals);

  /* Always adds the same number of commands, with ":" for those that are not needed. Reading fails unless
   * the lists of jobs and hosts are whole. */
  void (*ask) (const HelmInquiry *inquiry, GPtrArray *commands);
  gboolean (*read) (const HelmInquiry *inquiry, const HelmOutput *outputs, HelmSurvey *survey,
                    GError **error);
  gboolean needs_focus; /* reasons, paths and tokens come only as details */

  /* The fields of HelmJobSpec that it translates, and those that it can change, with blanks between. */
  const char *submitted_fields;
  const char *altered_fields;
  /* The nearest name that the engine takes. May be NULL. */
  char *(*dup_name) (const char *name);
  /* The tasks that the engine's own directives in the script ask for, or NULL. May be NULL. */
  char *(*dup_tasks) (const HelmJobSpec *spec);
  /* Appends directives, and lines that give the job Gridhelm's variables. May be NULL. */
  gboolean (*write_prologue) (const HelmOrder *order, GString *script, GError **error);
  /* Appends a command that runs in the job's folder, reads the script and prints the job's id. */
  gboolean (*write_submit) (const HelmOrder *order, GString *command, GError **error);
  /* @changes is an a{sv} of the fields that have changed. */
  gboolean (*write_alter) (const HelmOrder *order, gint64 id, GVariant *changes, GString *command,
                           GError **error);

  /* The command for an action of "job-control", to which the jobs are appended; or NULL. */
  const char *(*get_verb) (const char *action, gint64 holds, gboolean force);
  const char *task_format[2]; /* what stands before and after "FIRST-LAST" behind a job's id */
  /* For an action of "queue-control" on one queue, one host, or one queue on one host; or NULL. */
  char *(*dup_switch) (const char *action, const char *queue, const char *host, const char *note);

  /* Regular expressions for a line of a failed command: one that is no complaint, because it reports a
   * success or a job that has gone, and one that leaves it open whether the request took effect. */
  const char *harmless;
  const char *unanswered;
} HelmDialect;

const HelmDialect *helm_slurm_dialect (void);
const HelmDialect *helm_gridengine_dialect (void);

/* Appends a blank, @prefix as it is, and @text as one word for the shell. */
void helm_append_word (GString *command, const char *prefix, const char *text);
void helm_append_number (GString *command, const char *prefix, gint64 number);
/* A moment in the login host's time zone, in a format of date (1). */
void helm_append_moment (GString *command, const char *prefix, gint64 time_ms, const char *format);

/* Both set @error and return FALSE. The first gives what the command complained of. */
gboolean helm_fail_with_output (const HelmOutput *output, GError **error);
gboolean helm_fail_untranslatable (const char *engine, const char *option, const char *value, GError **error);

/* The first group of the first match of @pattern in @text, in which ^ and $ match at each line; or NULL. */
char *helm_dup_match (const char *pattern, const char *text);
