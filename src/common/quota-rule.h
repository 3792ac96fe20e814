/* A quota's rules, read from its settings or from a "limit" line of a Grid Engine resource quota set. */
#pragma once

#include "common/catalog.h"

#define HELM_MAX_QUOTA_RULES 1000

typedef enum
{
  HELM_FILTER_USERS,
  HELM_FILTER_GROUPS,
  HELM_FILTER_PROJECTS,
  HELM_FILTER_PES,
  HELM_FILTER_QUEUES,
  HELM_FILTER_HOSTS,
  HELM_N_FILTERS,
} HelmFilter;

/* "users" and so on: the word in a rule, and the name of the setting. */
const char *helm_filter_name (HelmFilter filter);

typedef struct
{
  char *name;                    /* or NULL */
  GStrv filters[HELM_N_FILTERS]; /* NULL lets every job through */
  gboolean each[HELM_N_FILTERS]; /* counted separately */
  GStrv limits;                  /* RESOURCE=AMOUNT */
} HelmQuotaRule;

/* Reads what follows "limit", such as "users {*} queues long.q to slots=8". */
HelmQuotaRule *helm_quota_rule_parse (const char *text, GError **error);
void helm_quota_rule_free (HelmQuotaRule *self);
char *helm_quota_rule_format (const HelmQuotaRule *self);
/* The filters alone. @values, unless NULL, stand in for those that are counted separately. */
char *helm_quota_rule_format_filters (const HelmQuotaRule *self, char *const *values);

/* The rules in the order in which they are tried: the exceptions, and then the quota's own. */
GPtrArray *helm_quota_list_rules (const HelmObject *quota, GError **error);
/* The reverse. */
gboolean helm_quota_set_rules (HelmObject *quota, const GPtrArray *rules, GError **error);

/* Whether a job with @value, which may be empty, passes @items. @matches is given an item without its "!". */
typedef gboolean (*HelmFilterFunc) (const char *item, const char *value, gconstpointer user_data);
gboolean helm_filter_passes (char *const *items, const char *value, HelmFilterFunc matches,
                             gconstpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmQuotaRule, helm_quota_rule_free)
