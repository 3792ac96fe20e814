/* Gives each queue instance the window of its queue's and its host's calendars, and keeps the windows in step
 * with the time. Instances with the same calendars share a window, so the cost follows the calendars' number.
 */
#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* The two clocks are read one after the other; more than this means that the wall's was set. */
#define JUMP_MS 500

static void
free_window (gpointer data)
{
  HelmWindow *window = data;

  g_free (window->names);
  g_free (window->first_name);
  g_free (window->opens);
  g_free (window->changes);
  g_free (window);
}

static HelmCalendar *
parse_object (const HelmObject *object, GError **error)
{
  return helm_calendar_parse (helm_object_get (object, "year"), helm_object_get (object, "week"), error);
}

static const HelmCalendar *
ensure_calendar (SchedGrid *grid, const char *name)
{
  const HelmObject *object = helm_catalog_find (grid->catalog, HELM_NOUN_CALENDAR, helm_or_empty (name));
  HelmCalendar *calendar = object ? g_hash_table_lookup (grid->calendars, name) : NULL;

  if (object && !calendar && (calendar = parse_object (object, NULL)))
    g_hash_table_insert (grid->calendars, g_strdup (name), calendar);
  return calendar;
}

/* Either name may be NULL or empty. */
static HelmWindow *
ensure_window (SchedGrid *grid, const char *of_queue, const char *of_host)
{
  const HelmCalendar *first = helm_is_empty (of_queue) ? NULL : ensure_calendar (grid, of_queue);
  const HelmCalendar *second = helm_is_empty (of_host) ? NULL : ensure_calendar (grid, of_host);
  gboolean both = first && second && first != second;
  g_autofree char *names = NULL;
  HelmWindow *window;

  if (!first && !second)
    return NULL;
  names = g_strjoin ("+", first ? of_queue : of_host, both ? of_host : NULL, NULL);
  if ((window = g_hash_table_lookup (grid->windows, names)))
    return window;
  window = g_new0 (HelmWindow, 1);
  *window = (HelmWindow){ g_steal_pointer (&names),
                          g_strdup (first ? of_queue : of_host),
                          { first ? first : second, second },
                          both ? 2 : 1 };
  g_hash_table_insert (grid->windows, window->names, window);
  return window;
}

/* Splits "NAME" or "[HOSTS=NAME]", and returns the name. *@hosts is NULL for the first. */
static char *
split_item (const char *item, char **hosts)
{
  const char *name = *item == '[' ? helm_pair_split (item + 1, hosts) : item;

  return g_strstrip (g_strndup (helm_or_empty (name), strcspn (helm_or_empty (name), "]")));
}

/* From a host's name to its calendar in the queue. A host's own entry wins over its group's. */
static GHashTable *
map_queue_calendars (const SchedGrid *grid, const SchedQueue *queue)
{
  g_auto (GStrv) items =
      helm_object_dup_list (helm_catalog_find (grid->catalog, HELM_NOUN_QUEUE, queue->name), "calendar");
  GHashTable *map = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);

  for (int groups = TRUE; groups >= FALSE; groups--)
    for (char **item = items; *item; item++)
      {
        g_autofree char *hosts = NULL;
        g_autofree char *name = split_item (*item, &hosts);
        const char *list[] = { hosts ? g_strstrip (hosts) : HELM_ALL_HOSTS, NULL };
        g_autoptr (GHashTable) members = helm_catalog_resolve_hosts (grid->catalog, list);
        GHashTableIter iter;
        gpointer host;

        g_hash_table_iter_init (&iter, members);
        while ((*list[0] == '@') == groups && g_hash_table_iter_next (&iter, &host, NULL))
          g_hash_table_insert (map, host, g_strdup (name));
      }
  return map;
}

void
sched_lending_clear (SchedGrid *grid)
{
  g_clear_pointer (&grid->windows, g_hash_table_unref);
  g_clear_pointer (&grid->calendars, g_hash_table_unref);
  g_clear_pointer (&grid->zone, g_time_zone_unref);
}

void
sched_lending_configure (SchedGrid *grid)
{
  GTimeZone *zone = grid->zone ? g_steal_pointer (&grid->zone) : g_time_zone_new_utc ();

  grid->calendars_changed |= grid->windows && g_hash_table_size (grid->windows) > 0;
  sched_lending_clear (grid);
  grid->zone = zone;
  grid->calendars =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) helm_calendar_free);
  grid->windows = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_window);
  grid->calendars_due_ms = G_MININT64;
  for (guint i = 0; i < grid->hosts->len; i++)
    {
      SchedHost *host = grid->hosts->pdata[i];
      const HelmObject *object = helm_catalog_find (grid->catalog, HELM_NOUN_HOST, host->name);
      const char *agent_user = helm_object_get (object, "agent_user");

      host->window = ensure_window (grid, NULL, helm_object_get (object, "calendar"));
      host->watched = helm_object_is_watched (object);
      host->joined_by = *agent_user ? g_intern_string (agent_user) : NULL;
      host->dials_in = helm_object_is_joined (object);
      host->takes_guests = helm_object_get_bool (object, "guests");
    }
  for (guint i = 0; i < grid->queues->len; i++)
    {
      const SchedQueue *queue = grid->queues->pdata[i];
      g_autoptr (GHashTable) names = map_queue_calendars (grid, queue);

      for (guint j = 0; j < queue->instances->len; j++)
        {
          SchedInstance *instance = queue->instances->pdata[j];
          const SchedHost *host = instance->host;

          instance->window = ensure_window (grid, g_hash_table_lookup (names, host->name),
                                            host->window ? host->window->names : NULL);
        }
    }
}

static char *
format_moment (GTimeZone *zone, gint64 time_s)
{
  g_autoptr (GDateTime) universal = time_s == HELM_NEVER ? NULL : g_date_time_new_from_unix_utc (time_s);
  g_autoptr (GDateTime) local = universal ? g_date_time_to_timezone (universal, zone) : NULL;

  return local ? g_date_time_format (local, time_s % 60 ? "%F %T" : "%F %R") : NULL;
}

void
sched_lending_follow (SchedGrid *grid)
{
  gint64 now_s = (grid->now_ms + grid->wall_offset_ms) / 1000;
  /* The horizon moves on too. */
  gint64 due_s = now_s + HELM_DAY_S;
  GHashTableIter iter;
  HelmWindow *window;

  grid->calendars_due_ms = G_MAXINT64;
  if (g_hash_table_size (grid->windows) == 0)
    return;
  g_hash_table_iter_init (&iter, grid->windows);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &window))
    {
      window->outlook = helm_calendars_look_ahead (window->calendars, window->n_calendars, grid->zone, now_s);
      g_free (window->opens);
      g_free (window->changes);
      window->opens = format_moment (grid->zone, window->outlook.opens_s);
      window->changes = format_moment (grid->zone, window->outlook.changes_s);
      due_s = MIN (due_s, window->outlook.changes_s);
    }
  grid->calendars_due_ms = due_s * 1000 - grid->wall_offset_ms;
  grid->calendars_changed = TRUE;
  for (guint i = 0; i < grid->instances->len; i++)
    {
      const SchedInstance *instance = grid->instances->pdata[i];

      if (!instance->window)
        continue;
      sched_host_rank (grid, instance->host);
      sched_grid_note_improvement (grid, instance->host);
    }
}

gboolean
helm_scheduler_keep_time (HelmScheduler *self, GTimeZone *zone, gint64 wall_ms, gint64 now_ms)
{
  SchedGrid *grid = &self->grid;
  gboolean changed;

  if (llabs (wall_ms - now_ms - grid->wall_offset_ms) > JUMP_MS ||
      !g_str_equal (g_time_zone_get_identifier (zone), g_time_zone_get_identifier (grid->zone)))
    {
      g_time_zone_ref (zone);
      g_time_zone_unref (grid->zone);
      grid->zone = zone;
      grid->wall_offset_ms = wall_ms - now_ms;
      grid->calendars_due_ms = G_MININT64;
    }
  sched_update (self, now_ms);
  changed = grid->calendars_changed;
  grid->calendars_changed = FALSE;
  return changed;
}

/* Checks */

static gboolean
is_none (const char *name)
{
  return g_ascii_strcasecmp (name, "NONE") == 0;
}

static gboolean
check_item (const SchedGrid *grid, const HelmObject *object, const char *item, gboolean first, GError **error)
{
  g_autofree char *hosts = NULL;
  g_autofree char *name = split_item (item, &hosts);
  HelmNoun noun = hosts && *g_strstrip (hosts) == '@' ? HELM_NOUN_HOSTGROUP : HELM_NOUN_HOST;

  if (hosts ? object->noun != HELM_NOUN_QUEUE || !g_str_has_suffix (item, "]") : !first)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("calendar must be one name, to which a queue may add exceptions as in "
                         "night,[node1=weekend]"));
  if (hosts && !strpbrk (hosts, "*?") && !g_str_equal (hosts, HELM_ALL_HOSTS) &&
      !helm_catalog_find (grid->catalog, noun, hosts))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("There is no %s named “%s”"), helm_noun_name (noun),
                      hosts);
  return is_none (name) || helm_catalog_find (grid->catalog, HELM_NOUN_CALENDAR, name) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("There is no %s named “%s”"),
                    helm_noun_name (HELM_NOUN_CALENDAR), name);
}

/* These say which machine it is and whose, as a manager approved it. */
static gboolean
check_identity (const HelmObject *old, const HelmObject *host, GError **error)
{
  static const char *const keys[] = { "address", "owner", "agent_user" };

  for (gsize i = 0; (helm_object_is_joined (old) || helm_object_is_joined (host)) && i < G_N_ELEMENTS (keys);
       i++)
    if (!g_str_equal (helm_object_get (old, keys[i]), helm_object_get (host, keys[i])))
      return helm_fail (error, HELM_ERROR_INVALID,
                        _ ("%s is settled when a host joins, and cannot be changed"), keys[i]);
  return TRUE;
}

gboolean
sched_lending_check_object (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  const HelmObject *old = helm_catalog_find (grid->catalog, object->noun, object->name);
  g_auto (GStrv) items = NULL;

  if (object->noun == HELM_NOUN_CALENDAR)
    {
      g_autoptr (HelmCalendar) calendar = parse_object (object, error);

      return calendar != NULL;
    }
  if (object->noun != HELM_NOUN_HOST && object->noun != HELM_NOUN_QUEUE)
    return TRUE;
  if (old && object->noun == HELM_NOUN_HOST && !check_identity (old, object, error))
    return FALSE;
  if (old && g_str_equal (helm_object_get (old, "calendar"), helm_object_get (object, "calendar")))
    return TRUE;
  items = helm_object_dup_list (object, "calendar");
  for (char **item = items; *item; item++)
    if (!check_item (grid, object, *item, item == items, error))
      return FALSE;
  return TRUE;
}

static gboolean
names_calendar (const HelmObject *user, const char *calendar)
{
  g_auto (GStrv) items = helm_object_dup_list (user, "calendar");

  for (char **item = items; *item; item++)
    {
      g_autofree char *hosts = NULL;
      g_autofree char *name = split_item (*item, &hosts);

      if (g_str_equal (name, calendar))
        return TRUE;
    }
  return FALSE;
}

gboolean
sched_lending_check_removal (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  static const HelmNoun nouns[] = { HELM_NOUN_QUEUE, HELM_NOUN_HOST };

  for (gsize i = 0; object->noun == HELM_NOUN_CALENDAR && i < G_N_ELEMENTS (nouns); i++)
    {
      g_autoptr (GPtrArray) users = helm_catalog_list (grid->catalog, nouns[i]);

      for (guint j = 0; j < users->len; j++)
        if (names_calendar (users->pdata[j], object->name))
          return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is still named by %s of %s “%s”"),
                            object->name, "calendar", helm_noun_name (nouns[i]),
                            ((const HelmObject *) users->pdata[j])->name);
    }
  return TRUE;
}
