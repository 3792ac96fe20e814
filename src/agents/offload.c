#include "config.h"

#include "agents/offload.h"

#define RETRY_MS 200

typedef struct
{
  HelmOffloadFunc work;
  HelmOffloadFunc done;
  gpointer data;
} Piece;

static gboolean
on_done (gpointer data)
{
  g_autofree Piece *piece = data;

  if (piece->done)
    piece->done (piece->data);
  return G_SOURCE_REMOVE;
}

static gpointer
run (gpointer data)
{
  Piece *piece = data;

  piece->work (piece->data);
  g_idle_add_full (G_PRIORITY_DEFAULT, on_done, piece, NULL);
  return NULL;
}

/* A job that forks without end can use up the user's threads for a while. */
static gboolean
try_to_start (gpointer piece)
{
  g_autoptr (GThread) thread = g_thread_try_new ("offload", run, piece, NULL);

  return thread ? G_SOURCE_REMOVE : G_SOURCE_CONTINUE;
}

void
helm_offload (HelmOffloadFunc work, HelmOffloadFunc done, gpointer data)
{
  Piece *piece = g_new (Piece, 1);

  *piece = (Piece){ work, done, data };
  if (try_to_start (piece) == G_SOURCE_CONTINUE)
    g_timeout_add (RETRY_MS, try_to_start, piece);
}
