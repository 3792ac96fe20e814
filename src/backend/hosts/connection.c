#include "config.h"

#include "backend/hosts/connection.h"
#include "backend/hosts/enrolment.h"
#include "backend/hosts/host.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/lending.h"
#include "common/paths.h"
#include "common/shared-grid.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define KEY_FILE_NAME "ssh-key"
#define GREETING_WAIT_S 30
/* The link knows better than the channel why a stream ended, and gets this long to say so. */
#define CAUSE_WAIT_S 2
#define JOIN_WAIT_S 3

struct HelmConnection
{
  HelmGrid *grid;
  char *name;
  HelmLink *link;
  HelmChannel *channel;
  gboolean greeted;
  gboolean installing_key;
  GError *cause; /* why the link has closed, while the channel has not yet */
  guint timeout_id;
  const HelmConnectionCallbacks *callbacks;
  gpointer user_data;
};

static void
on_progress (const char *stage, double fraction, gpointer data)
{
  HelmConnection *self = data;

  if (self->callbacks->progress)
    self->callbacks->progress (stage, fraction, self->user_data);
}

static void
on_question (HelmQuestionKind kind, const char *subject, gpointer data)
{
  HelmConnection *self = data;

  self->callbacks->question (kind, subject, self->user_data);
}

static void
report_end (HelmConnection *self, const GError *error)
{
  self->callbacks->closed (error, self->user_data);
}

static gboolean
on_timeout (gpointer data)
{
  HelmConnection *self = data;
  g_autoptr (GError) error = NULL;

  self->timeout_id = 0;
  if (self->cause)
    error = g_error_copy (self->cause);
  else
    helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The agent on %s does not answer."), self->name);
  report_end (self, error);
  return G_SOURCE_REMOVE;
}

static void
give_up_in (HelmConnection *self, guint seconds)
{
  g_clear_handle_id (&self->timeout_id, g_source_remove);
  self->timeout_id = g_timeout_add_seconds (seconds, on_timeout, self);
}

/* The agent's last messages may still lie in the socket, and come first. */
static void
on_link_closed (const GError *error, gpointer data)
{
  HelmConnection *self = data;

  if (!self->channel || helm_channel_get_fd (self->channel) < 0)
    {
      report_end (self, error);
      return;
    }
  self->cause = g_error_copy (error);
  give_up_in (self, CAUSE_WAIT_S);
}

static void
on_channel_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  HelmConnection *self = data;
  g_autoptr (GError) cause = g_steal_pointer (&self->cause);

  if (cause || error->code == HELM_ERROR_PROTOCOL)
    report_end (self, cause ? cause : error);
  else
    give_up_in (self, CAUSE_WAIT_S);
}

static const HelmHost *
find_twin (HelmConnection *self, const HelmHostFacts *facts)
{
  GHashTableIter iter;
  const HelmHost *host;

  g_hash_table_iter_init (&iter, self->grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (host->facts && g_strcmp0 (host->facts->id, facts->id) == 0 && !g_str_equal (host->name, self->name) &&
        !helm_object_is_joined (helm_host_get_object (host))) /* which could claim any id */
      return host;
  return NULL;
}

static void
on_greeting (GVariant *body, const GError *refusal, gpointer data)
{
  HelmConnection *self = data;
  g_autoptr (HelmHostFacts) facts = NULL;
  g_auto (GStrv) keys = NULL;
  g_autoptr (GError) error = NULL;
  const HelmHost *twin;

  if (refusal)
    {
      if (refusal->code != HELM_ERROR_UNREACHABLE)
        report_end (self, refusal);
      return;
    }
  facts = helm_dict_dup_record (body, "facts", helm_host_facts_type (), &error);
  if (facts && (twin = find_twin (self, facts)))
    helm_fail (&error, HELM_ERROR_EXISTS, _ ("%s is the same machine as %s, which is already in the grid."),
               self->name, twin->name);
  if (error)
    {
      report_end (self, error);
      return;
    }
  g_clear_handle_id (&self->timeout_id, g_source_remove);
  self->greeted = TRUE;
  keys = helm_dict_dup_texts (body, "keys");
  self->callbacks->greeted (facts, helm_strv (keys), self->user_data);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  HelmConnection *self = data;

  if (self->greeted && self->callbacks->message)
    self->callbacks->message (message, self->user_data);
}

/* A shared host vouches for those whose owner's agent is slow to answer. */
static GVariant *
pack_expected_keys (const HelmConnection *self)
{
  const HelmHost *host = self->grid->shared ? g_hash_table_lookup (self->grid->hosts, self->name) : NULL;
  const HelmAttempt *attempt;
  GVariantBuilder keys;
  GHashTableIter iter;

  if (!host)
    return NULL;
  g_variant_builder_init (&keys, G_VARIANT_TYPE_STRING_ARRAY);
  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    if (attempt->parts[helm_attempt_find_part (attempt, host->name)].state != HELM_PART_UNSENT)
      g_variant_builder_add (&keys, "s", attempt->key);
  return g_variant_builder_end (&keys);
}

void
helm_connection_greet (HelmConnection *self, HelmChannel *channel)
{
  self->channel = channel;
  helm_channel_attach (self->channel, on_message, on_channel_closed, self);
  helm_channel_call (self->channel, "hello",
                     helm_dict_new ("version", g_variant_new_int64 (HELM_PROTOCOL_VERSION), "name",
                                    helm_variant_new_text (self->name), "grid",
                                    helm_variant_new_text (helm_grid_name ()), "keys",
                                    pack_expected_keys (self), NULL),
                     on_greeting, self);
  give_up_in (self, GREETING_WAIT_S);
}

static void
on_opened (int fd, gpointer data)
{
  helm_connection_greet (data, helm_channel_new (fd));
}

static void
on_key_installed (const GError *error, gpointer data)
{
  HelmConnection *self = data;

  self->installing_key = FALSE;
  helm_enrolments_key_settled (self->grid, self->name, error);
}

static const char *
get_or_null (const HelmObject *host, const char *key)
{
  return *helm_object_get (host, key) ? helm_object_get (host, key) : NULL;
}

HelmConnection *
helm_connection_new (HelmGrid *grid, const HelmObject *host, const HelmConnectionCallbacks *callbacks,
                     gpointer user_data)
{
  static const HelmLinkCallbacks attended = { on_progress, on_question, on_opened, on_link_closed,
                                              on_key_installed };
  static const HelmLinkCallbacks unattended = { on_progress, NULL, on_opened, on_link_closed,
                                                on_key_installed };
  g_autofree char *key_file = g_build_filename (grid->folder, KEY_FILE_NAME, NULL);
  HelmLinkOptions options = { grid->id, get_or_null (host, "address"), get_or_null (host, "ssh_config"),
                              grid->ssh_auth_sock, key_file };
  HelmConnection *self = g_new0 (HelmConnection, 1);

  self->grid = grid;
  self->name = g_strdup (host->name);
  helm_connection_set_callbacks (self, callbacks, user_data);
  if (helm_object_is_joined (host))
    {
      helm_fail (&self->cause, HELM_ERROR_UNREACHABLE, _ ("It connects by itself, and is away now."));
      give_up_in (self, JOIN_WAIT_S);
      return self;
    }
  /* Root's files say how a shared grid connects, and no manager's. */
  if (grid->shared)
    options = (HelmLinkOptions){ grid->id,
                                 options.address ? helm_address_get_host (options.address) : NULL,
                                 HELM_SHARED_SSH_CONFIG,
                                 NULL,
                                 HELM_SHARED_KEY,
                                 TRUE };
  self->link = helm_link_new (&options, callbacks->question ? &attended : &unattended, self);
  return self;
}

void
helm_connection_free (HelmConnection *self)
{
  g_autoptr (GError) error = NULL;

  if (self->installing_key)
    {
      helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The connection was lost"));
      on_key_installed (error, self);
    }
  self->greeted = FALSE;
  if (self->channel)
    {
      helm_server_close_relays (self->grid->server, self->channel);
      helm_channel_free (self->channel);
    }
  g_clear_pointer (&self->link, helm_link_free);
  g_clear_handle_id (&self->timeout_id, g_source_remove);
  g_clear_error (&self->cause);
  g_free (self->name);
  g_free (self);
}

void
helm_connection_set_callbacks (HelmConnection *self, const HelmConnectionCallbacks *callbacks,
                               gpointer user_data)
{
  self->callbacks = callbacks;
  self->user_data = user_data;
}

void
helm_connection_answer (HelmConnection *self, const char *answer)
{
  helm_link_answer (self->link, answer);
}

gboolean
helm_connection_is_attended (const HelmConnection *self)
{
  return helm_link_is_attended (self->link);
}

void
helm_connection_install_key (HelmConnection *self)
{
  self->installing_key = TRUE;
  if (!self->cause)
    helm_link_install_key (self->link);
}

HelmChannel *
helm_connection_get_channel (const HelmConnection *self)
{
  return self->greeted ? self->channel : NULL;
}
