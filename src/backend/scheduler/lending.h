/* When, and to whom, a queue instance is lent: its calendars, its host's owner, and who may use a host that
 * joined by itself. */
#pragma once

#include "backend/scheduler/wording.h"
#include "common/lending.h"

/* sched_grid_configure () calls this once the instances exist. */
void sched_lending_configure (SchedGrid *grid);
void sched_lending_clear (SchedGrid *grid);
/* Call when the grid's time has reached its calendars_due_ms. */
void sched_lending_follow (SchedGrid *grid);

/* The name that "-l calendar=" matches, or NULL. */
const char *sched_instance_get_calendar (const SchedInstance *instance);
/* For an instance with a window, or on a host that is watched, reclaimed or joined. */
SchedObstacle sched_lending_find_obstacle (const SchedSearch *search, const SchedPe *pe,
                                           const SchedInstance *instance);
/* What tells apart the hosts that one of those obstacles keeps a job off, or NULL. */
const char *sched_lending_get_clause (SchedObstacle obstacle, const SchedInstance *instance);
/* Both give NULL for a cause that is not one of those obstacles. */
char *sched_lending_describe (const SchedCause *cause, const SchedSearch *search, const char *hosts);
const char *sched_lending_get_remedy (const SchedCause *cause);
void sched_lending_fill_row (const SchedInstance *instance, HelmQueueRow *row);

gboolean sched_lending_check_object (const SchedGrid *grid, const HelmObject *object, GError **error);
gboolean sched_lending_check_removal (const SchedGrid *grid, const HelmObject *object, GError **error);
