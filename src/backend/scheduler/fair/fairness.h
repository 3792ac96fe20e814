/* What the master may ask of the scheduler about quotas and fair share. */
#pragma once

#include "backend/scheduler/scheduler.h"
#include "common/fairness.h"
#include "common/quota-rule.h"

/* Says whether the access list @list, which a quota names as "@list", holds @user. The answers are kept until
 * helm_scheduler_reconfigure () finds a change. Without such a function, every list is empty. */
typedef gboolean (*HelmListedFunc) (const char *list, const char *user, gpointer user_data);
void helm_scheduler_set_listed_func (HelmScheduler *self, HelmListedFunc func, gpointer user_data);

/* Adds a HelmQuotaRow for each limit that is in use, and one for a limit that nobody uses. @wanted has a list
 * or NULL for each HelmFilter; a list leaves out what could not apply to any of its names. */
void helm_scheduler_list_quotas (HelmScheduler *self, const GStrv *wanted, HelmTableBuilder *rows);

/* Adds a HelmShareRow for each user and project that has use, waiting jobs or shares of its own, in the order
 * in which they would be served. A project's users follow it. */
void helm_scheduler_list_shares (HelmScheduler *self, gint64 now_ms, HelmTableBuilder *rows);
/* Adds a row with use_s for each user in each project: all that is needed to go on after a restart. */
void helm_scheduler_list_use (HelmScheduler *self, gint64 now_ms, HelmTableBuilder *rows);

/* Use that the scheduler did not see. */
typedef struct
{
  const char *user;
  const char *project;
  double use_s;  /* slot-seconds; negative to take some back */
  double span_s; /* over which it was spread */
  double age_s;  /* since the end of that */
} HelmPastUse;

void helm_scheduler_add_use (HelmScheduler *self, const HelmPastUse *past, gint64 now_ms);
/* Whether any use has been counted for @user. */
gboolean helm_scheduler_knows_user (HelmScheduler *self, const char *user);
/* Forgets the past use of @users, or of everybody for NULL. */
void helm_scheduler_clear_use (HelmScheduler *self, const char *const *users, gint64 now_ms);
