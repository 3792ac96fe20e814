/* What schedules a grid's jobs. The server knows an engine only through this interface, and a client learns
 * what the engine can do from the list of its operations. */
#pragma once

#include "backend/requests/session.h"

typedef struct HelmEngine HelmEngine;

/* Returns the reply's body, or NULL: with @error to refuse, else for an empty or a deferred reply. */
typedef GVariant *(*HelmOperationFunc) (HelmEngine *engine, HelmRequest *request, GError **error);

/* Who may make a request on a shared grid. The server checks this before it calls the operation, and writes
 * each CHANGE to the audit log. An operation that takes a job must also ask access/jobs.h. */
typedef enum
{
  HELM_MANAGERS_CHANGE,
  HELM_MANAGERS_READ,
  HELM_OPERATORS_CHANGE,
  HELM_OPERATORS_READ,
  HELM_USERS_CHANGE,
  HELM_USERS_SUBMIT, /* only from submit hosts, and only accounts that may own jobs */
  HELM_USERS_READ,   /* also for a job's own traffic, which is not worth a line in the audit log */
} HelmAccess;

typedef struct
{
  const char *kind;
  HelmOperationFunc run;
  HelmAccess access;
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
  char *lacks; /* a sentence that refuses the requests that it has not, or NULL */
};

typedef struct HelmServer HelmServer;

/* Opens the grid in @folder, or makes it. A @paused engine starts no job. It calls helm_server_open () once
 * it knows its hosts well enough to answer. */
HelmEngine *helm_builtin_engine_new (HelmServer *server, const char *folder, gboolean paused, GError **error);
