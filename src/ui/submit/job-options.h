/* The options of qsub as fields of a form: how each is read back from a job and put as words again.
 * Values travel as a list of KEY=VALUE, in which a switch is "y" or empty. */
#pragma once

#include "common/job.h"

#define HELM_OTHER_OPTIONS "other"

typedef enum
{
  HELM_FORM_SUBMIT = 1 << 0, /* under Advanced */
  HELM_FORM_EDIT = 1 << 1,
} HelmForm;

typedef enum
{
  HELM_VALUE_TEXT,
  HELM_VALUE_NUMBER,
  HELM_VALUE_LIST, /* a second use of the option adds to the first */
  HELM_VALUE_VARIABLES,
  HELM_VALUE_DATE,
  HELM_VALUE_PE,
  HELM_VALUE_TASKS,
  HELM_VALUE_WORDS, /* more options, as on a command line */
  /* Switches */
  HELM_VALUE_YES,
  HELM_VALUE_CHOICE,
  HELM_VALUE_FLAG,
  HELM_VALUE_HOLD,
  HELM_VALUE_ACTION, /* a flag that leaves no mark of its own on the job */
} HelmValueKind;

typedef struct
{
  const char *key;   /* the option, such as "-l" or "-soft -l"; NULL ends the table */
  const char *title; /* untranslated, as is the heading */
  HelmValueKind kind;
  gsize offset; /* in HelmJobSpec */
  HelmForm forms;
  const char *heading; /* of the group that starts here */
} HelmJobOption;

const HelmJobOption *helm_job_options (void);

/* The value of every option in @spec. */
GStrv helm_job_options_read (const HelmJobSpec *spec);

/* Adds the words that turn a job with the values @own into one with @changes on top. Where they have to take
 * something away, or with @whole, they start with -clear and name every option. */
gboolean helm_job_options_write (char *const *own, char *const *changes, gboolean whole, GStrvBuilder *words,
                                 GError **error);

/* A floating a{sv} of the fields that @changes alter in @spec, for job-alter. */
GVariant *helm_job_options_diff (const HelmJobSpec *spec, char *const *changes, GError **error);

/* Splits as a shell does, without expanding anything. */
GStrv helm_split_shell_words (const char *text, GError **error);
/* The reverse, with quotes only where they are needed. */
char *helm_join_shell_words (const char *const *words);
