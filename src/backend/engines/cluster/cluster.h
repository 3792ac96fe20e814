/* A Slurm or Grid Engine cluster behind the engine interface: the state that this folder's files share.
 *
 * The master keeps a mirror of the cluster, which surveys bring up to date, and answers from that. One shell
 * runs surveys and actions in turn, so a survey always sees the actions before it. */
#pragma once

#include "backend/engines/cluster/shell.h"
#include "backend/grid.h"

#define HELM_CLUSTER(engine) ((HelmCluster *) (engine))

typedef struct HelmMirror HelmMirror;
typedef struct HelmNodes HelmNodes;
typedef struct HelmPoller HelmPoller;

typedef struct
{
  HelmEngine engine;
  HelmServer *server;
  HelmStore *store;
  char *folder;
  char *id;
  HelmAttachment *attachment;
  const HelmDialect *dialect;
  const char *title; /* the engine's */
  char *auth_sock;

  HelmClusterFacts *facts; /* NULL until the cluster has first answered */
  gint64 surveyed_ms;      /* when it last did */
  gint64 cursor;
  char *problem;        /* why the mirror is stale, or NULL */
  gboolean needs_login; /* trying again unasked could get the account locked */

  HelmPoller *poller;
  HelmMirror *mirror;
  HelmNodes *nodes;
  GPtrArray *submissions; /* whose outcome is open */
  GHashTable *watches;    /* HelmSession → ax */
  GList *readings;        /* of output, that wait for more */
  GString *litter;        /* names in the folder of notes that can go */

  GHashTable *changes; /* key of the next event → HelmTableBuilder */
  GVariantDict *news;  /* its other keys */
  HelmRequest *stop_request;
  gint64 stop_began_ms;
  gint64 n_pruned;
  gboolean detaching;
  gboolean closing;
  guint commit_id;
  guint publish_id;
  guint tick_id;
  guint stop_id;
} HelmCluster;

/* Opens the attached cluster in @folder, and takes @attachment. */
HelmEngine *helm_cluster_engine_new (HelmServer *server, const char *folder, HelmAttachment *attachment,
                                     GError **error);

/* events.c */
void helm_cluster_commit (HelmCluster *self);
void helm_cluster_commit_soon (HelmCluster *self);
/* For the next event. With no subscriber they do nothing. */
void helm_cluster_publish_row (HelmCluster *self, const char *key, const HelmRecordType *type,
                               gconstpointer row);
void helm_cluster_publish (HelmCluster *self, const char *key, GVariant *value);
void helm_cluster_publish_now (HelmCluster *self);
void helm_cluster_log (HelmCluster *self, HelmLogEntry about, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* A reply that is marked if the mirror is stale. */
GVariant *helm_cluster_mark_reply (HelmCluster *self, GVariant *reply);

/* poller.c */
HelmPoller *helm_poller_new (HelmCluster *cluster);
void helm_poller_free (HelmPoller *self);
void helm_poller_tick (HelmPoller *self);
void helm_poller_session_closed (HelmPoller *self, const HelmSession *session);
/* Runs commands on the login host, after logging in if need be. @on_done may be called at once. */
void helm_cluster_run (HelmCluster *self, const char *const *commands, HelmBatchFunc on_done,
                       gpointer user_data);
/* Asks for a survey soon. Until then, with @outdated, requests that read the mirror wait for it. */
void helm_cluster_hurry (HelmCluster *self, gboolean outdated);

typedef enum
{
  HELM_NEED_ANY,    /* a mirror of any age */
  HELM_NEED_RECENT, /* no older than the interval */
  HELM_NEED_FRESH,  /* and newer than the last action */
  HELM_NEED_NEW,    /* newer than this request */
} HelmNeed;

/* Returns TRUE if the operation is to go on. Otherwise it has failed, or @again is called after a survey. */
gboolean helm_cluster_is_ready (HelmCluster *self, HelmNeed need, HelmRequest *request,
                                HelmOperationFunc again, GError **error);
/* What a failed command complained of, unless all of that is harmless. */
gboolean helm_cluster_check_output (HelmCluster *self, const HelmOutput *output, GError **error);
GVariant *helm_cluster_login (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_answer (HelmEngine *engine, HelmRequest *request, GError **error);

/* control.c */
GVariant *helm_cluster_job_control (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_job_alter (HelmEngine *engine, HelmRequest *request, GError **error);
/* Runs @commands, which it takes, and then answers @request with @reply or with the first complaint.
 * @on_end, unless NULL, comes just before that. */
typedef void (*HelmActedFunc) (HelmCluster *cluster, GVariant *body, gboolean done);
void helm_cluster_act (HelmCluster *self, HelmRequest *request, GPtrArray *commands, GVariant *reply,
                       HelmActedFunc on_end);

/* switches.c */
GVariant *helm_cluster_host_enable (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_queue_control (HelmEngine *engine, HelmRequest *request, GError **error);

/* query.c */
GVariant *helm_cluster_job_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_job_show (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_job_wait (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_account_list (HelmEngine *engine, HelmRequest *request, GError **error);
/* The request's "users", in which "$user" is the account on the cluster. */
GStrv helm_cluster_dup_users (HelmCluster *self, const HelmRequest *request);

/* objects.c */
GVariant *helm_cluster_object_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_queue_list (HelmEngine *engine, HelmRequest *request, GError **error);
/* The request's "filter"; NULL without one, or with @error. */
HelmJobSpec *helm_cluster_dup_filter (HelmCluster *self, const HelmRequest *request, GError **error);
/* Whether one of @patterns, as for -q, takes in that queue instance. A NULL @host stands for any. */
gboolean helm_queues_match (char *const *patterns, const char *queue, const char *host);

/* output.c */
GVariant *helm_cluster_job_output (HelmEngine *engine, HelmRequest *request, GError **error);
void helm_readings_tick (HelmCluster *self);
void helm_readings_drop (HelmCluster *self);

/* submissions.c */
GVariant *helm_cluster_job_submit (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_job_preview (HelmEngine *engine, HelmRequest *request, GError **error);
void helm_submissions_load (HelmCluster *self);
void helm_submissions_tick (HelmCluster *self);
/* Whether the engine has yet to answer one. */
gboolean helm_submissions_are_under_way (HelmCluster *self);
/* Tells the clients that still wait that the outcome is open, lest they submit again. */
void helm_submissions_dismiss_clients (HelmCluster *self);
gboolean helm_submissions_are_in_doubt (HelmCluster *self);
/* Reads the receipts of those whose answer was lost; and then seeks the rest among the cluster's jobs. */
void helm_submissions_look_up (HelmCluster *self);
void helm_submissions_seek (HelmCluster *self, const HelmSurvey *survey);
