/* What schedules a grid's jobs. The server knows an engine only through this interface, and a client learns
 * what the engine can do from the list of its operations. */
#pragma once

#include "backend/requests/session.h"

typedef struct HelmEngine HelmEngine;

/* Returns the reply's body, or NULL: with @error to refuse, else for an empty or a deferred reply. */
typedef GVariant *(*HelmOperationFunc) (HelmEngine *engine, HelmRequest *request, GError **error);

typedef struct
{
  const char *kind;
  HelmOperationFunc run;
} HelmOperation;

typedef struct
{
  const char *name;
  const HelmOperation *operations; /* ended by one without a kind */
  /* Adds the engine's counts to the reply to "status". */
  void (*add_status) (HelmEngine *engine, GVariantDict *status);
  GVariant *(*pack_snapshot) (HelmEngine *engine);
  void (*session_closed) (HelmEngine *engine, HelmSession *session);
  void (*free) (HelmEngine *engine);
} HelmEngineClass;

/* The first member of each engine's own struct. */
struct HelmEngine
{
  const HelmEngineClass *class;
};

typedef struct HelmServer HelmServer;

/* Opens the grid in @folder, or makes it. A @paused engine starts no job. It calls helm_server_open () once
 * it knows its hosts well enough to answer. */
HelmEngine *helm_builtin_engine_new (HelmServer *server, const char *folder, gboolean paused, GError **error);
