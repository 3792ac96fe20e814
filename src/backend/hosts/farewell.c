#include "config.h"

#include "backend/hosts/connection.h"
#include "backend/hosts/farewell.h"
#include "backend/log.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

#define MAX_WAIT_S 900
#define GIVE_UP_MS ((gint64) 30 * 24 * 3600 * 1000)

typedef struct
{
  HelmGrid *grid;
  HelmObject *host;
  gint64 removed_ms;
  HelmConnection *connection;
  guint wait_s;
  guint ticks_to_knock;
  gboolean over;
} Farewell;

struct HelmFarewells
{
  HelmGrid *grid;
  GPtrArray *farewells;
};

static void
hang_up (Farewell *self)
{
  g_clear_pointer (&self->connection, helm_connection_free);
}

static void
farewell_free (gpointer data)
{
  Farewell *self = data;

  hang_up (self);
  helm_object_free (self->host);
  g_free (self);
}

static void
take (HelmObject *host, gint64 removed_ms, gpointer data)
{
  HelmFarewells *self = data;
  Farewell farewell = { self->grid, host, removed_ms };

  g_ptr_array_add (self->farewells, g_memdup2 (&farewell, sizeof farewell));
}

HelmFarewells *
helm_farewells_new (HelmGrid *grid)
{
  HelmFarewells *self = g_new0 (HelmFarewells, 1);

  self->grid = grid;
  self->farewells = g_ptr_array_new_with_free_func (farewell_free);
  helm_store_load_departed (grid->store, take, self);
  return self;
}

void
helm_farewells_free (HelmFarewells *self)
{
  g_ptr_array_unref (self->farewells);
  g_free (self);
}

void
helm_farewells_add (HelmFarewells *self, const HelmObject *host)
{
  helm_store_put_departed (self->grid->store, host, helm_now_ms ());
  take (helm_object_copy (host), helm_now_ms (), self);
}

void
helm_farewells_pause (HelmFarewells *self)
{
  for (guint i = 0; i < self->farewells->len; i++)
    hang_up (self->farewells->pdata[i]);
}

static void
on_closed (const GError *error, gpointer data)
{
  Farewell *self = data;

  /* It may be back in the grid under another name. */
  self->over |= error->code == HELM_ERROR_EXISTS;
  self->wait_s =
      error->code == HELM_ERROR_DENIED ? MAX_WAIT_S : MIN (self->wait_s + self->wait_s / 8 + 1, MAX_WAIT_S);
  self->ticks_to_knock = self->wait_s;
  hang_up (self);
}

static void
on_quit (GVariant *body, const GError *error, gpointer data)
{
  Farewell *self = data;

  if (error && error->code == HELM_ERROR_UNREACHABLE)
    return;
  self->over = TRUE;
  helm_log (self->grid, (HelmLogEntry){ .host = self->host->name },
            _ ("The agent of the removed host %s has been cleaned up."), self->host->name);
  hang_up (self);
}

static void
on_greeted (const HelmHostFacts *facts, const char *const *keys, gpointer data)
{
  Farewell *self = data;

  helm_channel_call (helm_connection_get_channel (self->connection), "quit", NULL, on_quit, self);
}

void
helm_farewells_tick (HelmFarewells *self)
{
  static const HelmConnectionCallbacks callbacks = { .greeted = on_greeted, .closed = on_closed };
  HelmGrid *grid = self->grid;

  for (guint i = self->farewells->len; i-- > 0;)
    {
      Farewell *farewell = self->farewells->pdata[i];

      if (farewell->over || g_hash_table_contains (grid->hosts, farewell->host->name) ||
          helm_now_ms () - farewell->removed_ms > GIVE_UP_MS)
        {
          helm_store_remove_departed (grid->store, farewell->host->name);
          g_ptr_array_remove_index_fast (self->farewells, i);
        }
      else if (farewell->ticks_to_knock > 0)
        farewell->ticks_to_knock--;
      else if (!farewell->connection && grid->enrolments->len == 0)
        farewell->connection = helm_connection_new (grid, farewell->host, &callbacks, farewell);
    }
}
