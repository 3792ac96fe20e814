#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/operations.h"
#include "backend/hosts/host.h"
#include "backend/lending/joins.h"
#include "backend/log.h"
#include "common/error.h"
#include "common/lending.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_APPLICATIONS_PER_USER 64
#define MAX_NAME_BYTES 253
#define MAX_SYSTEM_CHARS 80
#define MAX_SETTINGS_BYTES 4096

typedef struct
{
  HelmRequest *request;
  HelmObject *host;
  gint64 asked_ms;
} Application;

struct HelmJoins
{
  GPtrArray *applications; /* the oldest first */
};

static void
application_free (gpointer data)
{
  Application *self = data;

  g_clear_pointer (&self->request, helm_request_drop);
  g_clear_pointer (&self->host, helm_object_free);
  g_free (self);
}

HelmJoins *
helm_joins_new (void)
{
  HelmJoins *self = g_new (HelmJoins, 1);

  self->applications = g_ptr_array_new_with_free_func (application_free);
  return self;
}

void
helm_joins_free (HelmJoins *self)
{
  g_ptr_array_unref (self->applications);
  g_free (self);
}

static void
withdraw (HelmGrid *grid, Application *application)
{
  g_ptr_array_remove (grid->joins->applications, application);
  helm_events_settings_changed (grid->events);
}

void
helm_joins_session_closed (HelmGrid *grid, const HelmSession *session)
{
  const GPtrArray *applications = grid->joins->applications;

  for (guint i = applications->len; i-- > 0;)
    if (((const Application *) applications->pdata[i])->request->session == session)
      withdraw (grid, applications->pdata[i]);
}

static Application *
find_application (HelmGrid *grid, const char *name)
{
  for (guint i = 0; i < grid->joins->applications->len; i++)
    {
      Application *application = grid->joins->applications->pdata[i];

      if (g_ascii_strcasecmp (application->host->name, name) == 0)
        return application;
    }
  return NULL;
}

/* Both the login and the id must match, so the id need not be secret. */
static gboolean
is_senders (const HelmObject *host, const HelmRequest *request)
{
  return helm_object_is_joined (host) &&
         g_strcmp0 (helm_object_get (host, "address") + strlen (HELM_JOINED_PREFIX),
                    helm_dict_get_text (request->body, "id")) == 0 &&
         g_str_equal (helm_object_get (host, "agent_user"), helm_session_get_user (request->session));
}

static HelmHost *
find_member (HelmGrid *grid, const HelmRequest *request)
{
  GHashTableIter iter;
  HelmHost *host;

  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (is_senders (helm_host_get_object (host), request))
      return host;
  return NULL;
}

static gboolean
check_sender (const HelmRequest *request, GError **error)
{
  if (request->session->relay)
    return helm_fail (error, HELM_ERROR_DENIED, _ ("This works only on the master’s machine, outside jobs"));
  return g_uuid_string_is_valid (helm_or_empty (helm_dict_get_text (request->body, "id"))) ||
         helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message lacks a part that it needs"));
}

/* An owner decides how much of the machine is lent, and nothing that bears on other hosts. */
static gboolean
apply_settings (HelmGrid *grid, HelmObject *host, const HelmRequest *request, GError **error)
{
  static const char *const allowed[] = { "slots",      "calendar",  "only_when_idle",
                                         "idle_time",  "idle_load", "idle_hint",
                                         "move_after", "guests",    NULL };
  g_autoptr (GVariant) settings =
      g_variant_lookup_value (request->body, "settings", G_VARIANT_TYPE ("a{ss}"));
  const char *key, *value;

  if (settings && g_variant_get_size (settings) > MAX_SETTINGS_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The value of %s is longer than %d bytes"), "settings",
                      MAX_SETTINGS_BYTES);
  for (gsize i = 0; settings && i < g_variant_n_children (settings); i++)
    {
      g_variant_get_child (settings, i, "{&s&s}", &key, &value);
      if (!g_strv_contains (allowed, key))
        return helm_fail (error, HELM_ERROR_DENIED, _ ("Only a manager may set %s, once the host has joined"),
                          key);
      if (!helm_object_set (host, key, value, error))
        return FALSE;
    }
  return helm_scheduler_check_object (grid->scheduler, host, error);
}

static GVariant *
pack_name (const char *name)
{
  return helm_dict_new ("name", g_variant_new_string (name), NULL);
}

static GVariant *
welcome_back (HelmHost *host, const HelmRequest *request, GError **error)
{
  g_autoptr (HelmObject) object = helm_object_copy (helm_host_get_object (host));
  g_autoptr (GVariant) before = g_variant_ref_sink (helm_object_pack (object));
  g_autoptr (GVariant) after = NULL;

  if (!apply_settings (host->grid, object, request, error))
    return NULL;
  after = g_variant_ref_sink (helm_object_pack (object));
  if (!g_variant_equal (before, after))
    {
      helm_log (
          host->grid,
          (HelmLogEntry){ .host = host->name, .user = (char *) helm_session_get_user (request->session) },
          _ ("The owner of %s changed how it is lent."), host->name);
      helm_grid_put_object (host->grid, g_steal_pointer (&object));
    }
  return pack_name (host->name);
}

static gboolean
check_name (HelmGrid *grid, const char *name, const HelmRequest *request, GError **error)
{
  const Application *other = find_application (grid, name);

  if (!g_ascii_isalnum (*name) || strlen (name) > MAX_NAME_BYTES ||
      name[strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“%s” will not do as a name: use letters, digits, “.”, “_” and “-”"), name);
  if (helm_catalog_find (grid->catalog, HELM_NOUN_HOST, name) ||
      g_ascii_strcasecmp (name, "localhost") == 0 || g_ascii_strcasecmp (name, g_get_host_name ()) == 0 ||
      g_ascii_strcasecmp (name, HELM_CONFIG_NAME) == 0 || (other && !is_senders (other->host, request)))
    return helm_fail (error, HELM_ERROR_EXISTS,
                      _ ("The name “%s” is taken: give this machine another, after the master’s"), name);
  return TRUE;
}

/* The master may not have noticed yet that the machine's last connection is dead. */
static gboolean
make_room (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  const GPtrArray *applications = grid->joins->applications;
  const char *user = helm_session_get_user (request->session);
  guint n_own = 0;

  for (guint i = applications->len; i-- > 0;)
    {
      Application *application = applications->pdata[i];

      if (is_senders (application->host, request))
        withdraw (grid, application);
      else
        n_own += g_str_equal (helm_object_get (application->host, "owner"), user);
    }
  return n_own < MAX_APPLICATIONS_PER_USER ||
         helm_fail (error, HELM_ERROR_LIMIT, _ ("%s already has %d machines waiting for approval"), user,
                    MAX_APPLICATIONS_PER_USER);
}

static void
apply (HelmGrid *grid, HelmRequest *request, GError **error)
{
  const char *name = helm_or_empty (helm_dict_get_text (request->body, "name"));
  const char *user = helm_session_get_user (request->session);
  g_autofree char *address = g_strconcat (HELM_JOINED_PREFIX, helm_dict_get_text (request->body, "id"), NULL);
  g_autoptr (HelmObject) host = helm_object_new (HELM_NOUN_HOST, name);
  Application *application;

  if (!check_name (grid, name, request, error) || !helm_object_set (host, "address", address, error) ||
      !helm_object_set (host, "owner", user, error) || !helm_object_set (host, "agent_user", user, error) ||
      !apply_settings (grid, host, request, error) || !make_room (grid, request, error))
    return;
  /* An account named NONE reads as the empty value, which would make the host a trusted one. */
  if (!is_senders (host, request))
    {
      helm_fail (error, HELM_ERROR_DENIED, _ ("The account “%s” cannot own a host"), user);
      return;
    }
  application = g_new (Application, 1);
  *application = (Application){ helm_request_defer (request), g_steal_pointer (&host), helm_now_ms () };
  g_ptr_array_add (grid->joins->applications, application);
  helm_session_send (request->session, "join-pending", 0, pack_name (name));
  helm_events_settings_changed (grid->events);
}

GVariant *
helm_op_host_join (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmHost *host = find_member (grid, request);

  if (!check_sender (request, error))
    return NULL;
  if (host)
    return welcome_back (host, request, error);
  if (helm_dict_get_bool (request->body, "returning"))
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("A manager has removed this machine from the grid"));
  else
    apply (grid, request, error);
  return NULL;
}

/* There is no reply: the next thing that the machine reads is the greeting for its agent. */
GVariant *
helm_op_host_link (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmHost *host = find_member (grid, request);
  HelmRequest *held;
  HelmChannel *channel;

  if (!check_sender (request, error))
    return NULL;
  if (!host && request->serial > 0)
    {
      helm_fail (error, HELM_ERROR_DENIED, _ ("No manager has approved this machine"));
      return NULL;
    }
  held = helm_request_defer (request);
  channel = helm_server_take_channel (grid->server, request->session);
  if (host)
    {
      helm_host_stand_by (host);
      helm_host_connect (host);
      helm_connection_greet (host->connection, channel);
    }
  else
    helm_channel_free (channel);
  helm_request_drop (held);
  return NULL;
}

GVariant *
helm_op_join_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const GPtrArray *applications = HELM_GRID (engine)->joins->applications;
  HelmTableBuilder *rows = helm_table_builder_new (helm_applicant_type ());

  for (guint i = 0; i < applications->len; i++)
    {
      const Application *application = applications->pdata[i];
      GVariant *body = application->request->body;
      g_autofree char *cut =
          g_strndup (helm_or_empty (helm_dict_get_text (body, "system")), MAX_SYSTEM_CHARS);
      g_autofree char *system = helm_printable (cut);

      helm_table_builder_add (rows, &(HelmApplicant){
                                        .name = application->host->name,
                                        .owner = (char *) helm_object_get (application->host, "owner"),
                                        .system = system,
                                        .num_proc = helm_dict_get_int (body, "num_proc"),
                                        .guests = helm_object_get_bool (application->host, "guests"),
                                        .asked_ms = application->asked_ms,
                                    });
    }
  return helm_dict_new ("applicants", helm_table_builder_end (rows), NULL);
}

/* The grid may have changed while the machine waited. */
static gboolean
admit (HelmGrid *grid, Application *application, GError **error)
{
  g_autofree char *name = g_strdup (application->host->name);

  if (!check_name (grid, name, application->request, error) ||
      !helm_scheduler_check_object (grid->scheduler, application->host, error))
    return FALSE;
  helm_grid_put_object (grid, g_steal_pointer (&application->host));
  helm_host_connect (helm_host_new (grid, name));
  helm_request_reply (application->request, pack_name (name), NULL);
  return TRUE;
}

GVariant *
helm_op_join_decide (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  const char *typed = helm_or_empty (helm_dict_get_text (request->body, "name"));
  const char *meant_owner = helm_dict_get_text (request->body, "owner");
  gboolean approve = helm_dict_get_bool (request->body, "approve");
  Application *application = find_application (grid, typed);
  const char *owner = application ? helm_session_get_user (application->request->session) : NULL;
  g_autofree char *name = application ? g_strdup (application->host->name) : NULL;
  g_autoptr (GError) rejection = NULL;

  if (!application || (meant_owner && g_strcmp0 (meant_owner, owner) != 0))
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("No machine named “%s” is waiting to join"), typed);
      return NULL;
    }
  if (approve && !admit (grid, application, error))
    return NULL;
  if (!approve)
    {
      helm_fail (&rejection, HELM_ERROR_DENIED, _ ("A manager has turned this machine away"));
      helm_request_reply (application->request, NULL, rejection);
    }
  withdraw (grid, application);
  helm_log (grid, (HelmLogEntry){ .host = name, .user = (char *) helm_session_get_user (request->session) },
            approve ? _ ("%s, a machine of %s, was let in.") : _ ("%s, a machine of %s, was turned away."),
            name, owner);
  return helm_dict_new ("owner", helm_variant_new_text (owner), NULL);
}
