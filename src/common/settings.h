/* The one table of settings. It drives validation, gridhelmctl, qconf and the reference page. */
#pragma once

#include <glib.h>

typedef enum
{
  HELM_NOUN_CONFIG, /* has one object, HELM_CONFIG_NAME */
  HELM_NOUN_HOST,
  HELM_NOUN_HOSTGROUP, /* names start with "@" */
  HELM_NOUN_QUEUE,
  HELM_NOUN_PE,
  HELM_NOUN_RESOURCE,
  HELM_NOUN_CALENDAR,
  HELM_NOUN_PROJECT,
  HELM_NOUN_USER, /* what fairness knows of an account, which needs no such object */
  HELM_NOUN_QUOTA,
  HELM_NOUN_USERSET, /* an access list */
  HELM_N_NOUNS,
} HelmNoun;

#define HELM_CONFIG_NAME "global"
/* A host group that needs no object: it always holds every host. */
#define HELM_ALL_HOSTS "@allhosts"

const char *helm_noun_name (HelmNoun noun);
gboolean helm_noun_parse (const char *name, HelmNoun *noun);

typedef enum
{
  HELM_SETTING_TEXT,
  HELM_SETTING_PATH, /* absolute */
  HELM_SETTING_BOOL, /* "true" or "false" */
  HELM_SETTING_INT,
  HELM_SETTING_NUMBER,
  HELM_SETTING_TIME,
  HELM_SETTING_MEMORY,
  HELM_SETTING_CHOICE,     /* one of choices */
  HELM_SETTING_LIST,       /* names, stored with blanks between */
  HELM_SETTING_PAIRS,      /* NAME=VALUE,... */
  HELM_SETTING_SLOTS,      /* [N][,[HOST=N]]..., where HOST may be a group */
  HELM_SETTING_ALLOCATION, /* one of choices, or a number from 1 */
} HelmSettingType;

typedef struct
{
  HelmNoun noun;
  HelmSettingType type;
  const char *name;
  const char *fallback; /* the default; if it is empty, the empty value is allowed */
  const char *help;     /* to be translated where shown */
  double min;           /* for INT and NUMBER */
  double max;
  const char *choices; /* with blanks between */
} HelmSetting;

/* In the order for showing, and ended by one without a name. */
const HelmSetting *helm_settings (void);
const HelmSetting *helm_setting_find (HelmNoun noun, const char *name, GError **error);

/* Checks @value by itself and returns it as it is stored. An empty value gives the default. */
char *helm_setting_parse (const HelmSetting *setting, const char *value, GError **error);
