/* Moves content to and from the master, over a connection of its own which it opens again when it is lost.
 * All calls block, so a carrier belongs in a process or a thread that has nothing else to do. */
#pragma once

#include "common/client.h"
#include "common/staging/window.h"

/* Files that are open, and ids that are offered, at once. */
#define HELM_BATCH_FILES 128

typedef struct HelmCarrier HelmCarrier;

/* Returning FALSE gives the transfer up. */
typedef gboolean (*HelmProgressFunc) (HelmCarrier *carrier, gpointer user_data);

/* Start it as { 0 } with the first fields set. */
struct HelmCarrier
{
  const char *grid; /* NULL for GRIDHELM_GRID's */
  HelmConnectMode mode;
  gint64 patience_s;            /* without a master; 0 for no end */
  const char *key;              /* of the attempt that it works for, if any */
  HelmProgressFunc on_progress; /* called a few times a second, but not for a short transfer */
  gpointer user_data;

  gboolean reading; /* the counts are of files being read for their ids */
  gint64 done_bytes;
  gint64 total_bytes;

  HelmChannel *channel;
  guint n_connections;
  HelmWindow window;
  gint64 lost_us;
  gint64 progress_us;
};

/* Content and an open file, which holds or is to hold it. */
typedef struct
{
  const char *id;
  int fd;
  gint64 offset; /* what precedes it is there already */
} HelmPiece;

void helm_carrier_clear (HelmCarrier *self);

/* A request that is safe to repeat. @body is consumed if floating, and gets the carrier's key. */
GVariant *helm_carrier_call (HelmCarrier *self, const char *kind, GVariant *body, GError **error);
/* The same without an answer, and dropped if the master is out of reach. */
void helm_carrier_tell (HelmCarrier *self, const char *kind, GVariant *body);

/* Neither checks the content against its id. */
gboolean helm_carrier_get (HelmCarrier *self, HelmPiece *pieces, guint n_pieces, GError **error);
gboolean helm_carrier_put (HelmCarrier *self, HelmPiece *pieces, guint n_pieces, GError **error);

/* Counts @n_bytes as done. Fails if the transfer is given up. */
gboolean helm_carrier_advance (HelmCarrier *self, gint64 n_bytes, GError **error);

/* "12.5M/1G (1%)" */
char *helm_format_progress (gint64 done_bytes, gint64 total_bytes);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmCarrier, helm_carrier_clear)
