/* Grid Engine's "name value" layouts. A field is live if the settings table has its name for the form's noun;
 * any other field only shows a fixed value. Entries are lists of NAME=VALUE. */
#pragma once

#include "common/settings.h"
#include "common/table.h"

typedef enum
{
  HELM_FORM_QUEUE,
  HELM_FORM_PE,
  HELM_FORM_HOST,
  HELM_FORM_GLOBAL_HOST,
  HELM_FORM_HOSTGROUP,
  HELM_FORM_PROJECT,
  HELM_FORM_USER,
  HELM_FORM_CALENDAR,
  HELM_FORM_USERSET,
  HELM_FORM_CONFIG,
  HELM_FORM_HOST_CONFIG,
  HELM_FORM_SCHEDULER,
  HELM_FORM_NONE,
} HelmFormKind;

typedef struct
{
  HelmFormKind kind;
  HelmNoun noun;
  const char *name_key; /* the field that names the object, or NULL */
  int value_column;
  const char *fields;  /* lines of "NAME", or of "NAME FIXED-VALUE" */
  const char *title;   /* as in: added "x" to TITLE list */
  const char *unknown; /* what follows the name of an object that is not there */
} HelmForm;

const HelmForm *helm_form (HelmFormKind kind);
/* The same form, but for the exec host "global", which stands for the grid. */
const HelmForm *helm_form_for (const HelmForm *form, const char *name);

/* NULL if there is no such object. A form of the whole grid ignores @name. */
GVariant *helm_form_find (const HelmForm *form, const char *name);
/* An object with the default settings. */
GVariant *helm_form_template (const HelmForm *form, const char *name);

/* The entries that @object shows, the one for its name first. */
GStrv helm_form_describe (const HelmForm *form, GVariant *object);
char *helm_form_format (const HelmForm *form, char *const *entries);

/* The names of a noun's objects, in order. */
GStrv helm_qconf_list_names (HelmNoun noun);
/* The instances (HelmQueueRow) of the queues that @pattern means. */
HelmTable *helm_qconf_list_instances (const char *pattern);
