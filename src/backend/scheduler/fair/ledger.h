/* Fair share: who has held how many slots lately, and so whose lane goes first.
 *
 * A user has a tab for each project. Each tab counts towards a party: its project if that has shares, or else
 * its user. Parties are served by their use for each share, and so are the tabs within a project. */
#pragma once

#include "backend/scheduler/request.h"

typedef struct SchedAccount SchedAccount;
struct SchedAccount
{
  char *user;          /* empty for a project's party */
  char *project;       /* empty for a user's party, and for jobs outside the catalog's projects */
  SchedAccount *party; /* NULL for a party */
  double shares;
  double use_s; /* slot-seconds as of at_ms */
  gint64 at_ms;
  gint64 slots;      /* held since at_ms */
  gint64 next_slots; /* held from the next settling on, when the time is known */
  double charge_s;   /* the use that its order stands for, with the advance on the slots held */
  guint32 order;
  gboolean due;
  GQueue lanes; /* of a party, while fair share is on */
};

typedef struct
{
  gboolean enabled;
  double half_life_s; /* may be INFINITY */
  GHashTable *tabs;
  GHashTable *parties;
  GPtrArray *due; /* tabs whose slots have changed */
  gint64 refreshed_ms;
} SchedLedger;

/* ledger.c */

void sched_ledger_init (SchedLedger *self);
void sched_ledger_clear (SchedLedger *self);
/* Reads the catalog again. Returns whether jobs may now belong in other lanes, which must then be seen to. */
gboolean sched_ledger_configure (HelmScheduler *scheduler);
SchedAccount *sched_ledger_get_tab (HelmScheduler *scheduler, const char *user, const char *project);
SchedAccount *sched_ledger_get_party (HelmScheduler *scheduler, const char *user, const char *project);
/* Taking slots moves the tab and its party back at once, and never forward. */
void sched_ledger_add_slots (SchedLedger *self, SchedAccount *tab, gint64 slots);
/* Takes in the changes as of the grid's time, and moves the lanes. With @all, every account is made exact. */
void sched_ledger_settle (HelmScheduler *scheduler, gboolean all);

static inline gboolean
sched_account_is_member (const SchedAccount *self)
{
  return self->party && *self->party->project;
}

/* ledger-report.c */

/* Takes @reason, and adds to it who goes first by fair share, if anybody does. */
char *sched_ledger_explain (HelmScheduler *scheduler, const SchedRequest *request, char *reason);
