/* The standard streams of a step, at either end of a route that comes and goes.
 *
 * A source keeps what it has read until the other end has written it out and says so. After a break both ends
 * go back to what was acknowledged, so no byte is lost or repeated. docs/agent.md has the messages. */
#pragma once

#include <glib.h>

#define HELM_N_STREAMS 3

typedef struct HelmStreams HelmStreams;

/* @body is the floating body of a "step-io". Neither callback may free the streams. */
typedef void (*HelmStreamsSendFunc) (GVariant *body, gpointer user_data);
typedef void (*HelmStreamsDrainedFunc) (gpointer user_data);

HelmStreams *helm_streams_new (const char *step, HelmStreamsSendFunc send, HelmStreamsDrainedFunc on_drained,
                               gpointer user_data);
void helm_streams_free (HelmStreams *self);

/* Both take @fd over. With -1, a source is empty and a sink discards. */
void helm_streams_add_source (HelmStreams *self, guint number, int fd);
void helm_streams_add_sink (HelmStreams *self, guint number, int fd);

void helm_streams_set_connected (HelmStreams *self, gboolean connected);
void helm_streams_receive (HelmStreams *self, GVariant *body);

/* Takes what the sources hold now, and does not wait for their ends. */
void helm_streams_cut_sources (HelmStreams *self);
/* Whether the other end has written out every source to its end. */
gboolean helm_streams_is_drained (const HelmStreams *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmStreams, helm_streams_free)
