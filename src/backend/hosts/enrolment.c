#include "config.h"

#include "backend/hosts/enrolment.h"
#include "backend/hosts/farewell.h"
#include "backend/hosts/host.h"
#include "backend/log.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/lending.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_AT_ONCE 32
#define KEY_FRACTION 0.95

typedef enum
{
  STAGE_QUEUED,
  STAGE_CONNECTING,
  STAGE_ADOPTED, /* it is a host now, and not yet up */
  STAGE_KEY,     /* it is up, and the grid's key is being installed */
  STAGE_OVER,
} Stage;

typedef struct Enrolment Enrolment;

typedef struct
{
  Enrolment *enrolment;
  char *address; /* empty for this computer */
  char *name;
  const char *slots; /* its own, or NULL */
  Stage stage;
  HelmConnection *connection;
  gint64 question_id; /* while a question is open */
  char *key_file;     /* whose passphrase it waits for */
  char *tried;        /* the passphrase that it was last given */
  char *failure;
  char *key_failure;
  gboolean attended;
} Entry;

struct Enrolment
{
  HelmGrid *grid;
  HelmRequest *request;
  GHashTable *passphrases; /* key file → the last answer, or NULL if that declined */
  GHashTable *slots;       /* host name in lower case → its own setting */
  Entry *entries;
  guint n_entries;
  guint n_begun;
  guint n_over;
  guint advance_id;
};

static void
free_secret (gpointer secret)
{
  if (secret)
    explicit_bzero (secret, strlen (secret));
  g_free (secret);
}

static void
enrolment_free (Enrolment *self)
{
  for (Entry *entry = self->entries; entry < self->entries + self->n_entries; entry++)
    {
      g_clear_pointer (&entry->connection, helm_connection_free);
      g_free (entry->address);
      g_free (entry->name);
      g_free (entry->key_file);
      free_secret (entry->tried);
      g_free (entry->failure);
      g_free (entry->key_failure);
    }
  g_clear_handle_id (&self->advance_id, g_source_remove);
  g_clear_pointer (&self->request, helm_request_drop);
  g_hash_table_unref (self->passphrases);
  g_hash_table_unref (self->slots);
  g_free (self->entries);
  g_free (self);
}

static void
tell (const Entry *entry, const char *stage, double fraction)
{
  helm_session_send (entry->enrolment->request->session, "host-progress", 0,
                     helm_dict_new ("name", helm_variant_new_text (entry->name), "stage",
                                    g_variant_new_string (stage), "fraction", g_variant_new_double (fraction),
                                    "message", helm_variant_new_text (entry->failure), NULL));
}

static gboolean advance (gpointer data);

static void
advance_soon (Enrolment *self)
{
  if (!self->advance_id)
    self->advance_id = g_idle_add_full (G_PRIORITY_DEFAULT, advance, self, NULL);
}

static void
end_entry (Entry *entry, const GError *error)
{
  entry->stage = STAGE_OVER;
  entry->question_id = 0;
  entry->failure = error ? g_strdup (error->message) : NULL;
  g_clear_pointer (&entry->connection, helm_connection_free);
  tell (entry, error ? "failed" : "up", 1);
  entry->enrolment->n_over++;
  advance_soon (entry->enrolment);
}

static void
end_or_install_key (Entry *entry, HelmHost *host)
{
  entry->attended = helm_connection_is_attended (host->connection);
  if (helm_host_is_local (host) || host->grid->shared ||
      !helm_dict_get_bool (entry->enrolment->request->body, "install_key"))
    {
      end_entry (entry, NULL);
      return;
    }
  entry->stage = STAGE_KEY;
  tell (entry, "key", KEY_FRACTION);
  helm_connection_install_key (host->connection);
}

/* The host's present settings, if it has any, with @slots, unless NULL, and then the request's on top. */
static HelmObject *
build_object (HelmGrid *grid, GVariant *body, const char *name, const char *address, const char *slots,
              GError **error)
{
  const HelmObject *known = helm_catalog_find (grid->catalog, HELM_NOUN_HOST, name);
  g_autoptr (HelmObject) object = known ? helm_object_copy (known) : helm_object_new (HELM_NOUN_HOST, name);
  g_autoptr (GVariant) settings = g_variant_lookup_value (body, "settings", G_VARIANT_TYPE ("a{ss}"));
  const char *config = grid->shared ? NULL : helm_dict_get_string (body, "ssh_config");

  if (known && helm_object_is_joined (known))
    {
      helm_fail (error, HELM_ERROR_EXISTS, _ ("%s connects by itself: run “gridhelmctl join” there"),
                 known->name);
      return NULL;
    }
  if (!helm_is_empty (config) && !g_utf8_validate (config, -1, NULL))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("The path of the SSH configuration file must be UTF-8"));
      return NULL;
    }
  /* A bare name keeps the user that a known host was added with. */
  if (((!known || strchr (address, '@')) && !helm_object_set (object, "address", address, error)) ||
      (*address && !helm_is_empty (config) && !helm_object_set (object, "ssh_config", config, error)) ||
      (slots && !helm_object_set (object, "slots", slots, error)) ||
      (settings && !helm_object_update (object, settings, error)) ||
      !helm_scheduler_check_object (grid->scheduler, object, error))
    return NULL;
  return g_steal_pointer (&object);
}

static HelmObject *
build_entry_object (const Entry *entry, GError **error)
{
  return build_object (entry->enrolment->grid, entry->enrolment->request->body, entry->name, entry->address,
                       entry->slots, error);
}

static void
on_progress (const char *stage, double fraction, gpointer entry)
{
  tell (entry, stage, fraction);
}

static void
give_answer (Entry *entry, const char *text)
{
  if (entry->key_file)
    {
      free_secret (entry->tried);
      entry->tried = g_strdup (text);
    }
  g_clear_pointer (&entry->key_file, g_free);
  entry->question_id = 0;
  helm_connection_answer (entry->connection, text);
}

static void
ask (Entry *entry, HelmQuestionKind kind, const char *subject)
{
  static const char *const kinds[] = { "host-key", "passphrase", "password" };
  HelmSession *session = entry->enrolment->request->session;

  if (!session->channel)
    {
      give_answer (entry, NULL);
      return;
    }
  entry->question_id = ++entry->enrolment->grid->last_question_id;
  helm_session_send (session, "question", 0,
                     helm_dict_new ("id", g_variant_new_int64 (entry->question_id), "name",
                                    helm_variant_new_text (entry->name), "kind",
                                    g_variant_new_string (kinds[kind]), "subject",
                                    helm_variant_new_text (subject), NULL));
}

/* Many hosts use one key, and its passphrase is asked for once: again only if it proves wrong. */
static void
serve_passphrases (Enrolment *self)
{
  Entry *unserved = NULL;
  gboolean asking = FALSE;

  for (Entry *entry = self->entries; entry < self->entries + self->n_begun; entry++)
    {
      gpointer known;

      if (!entry->key_file || entry->stage != STAGE_CONNECTING)
        continue;
      if (entry->question_id)
        asking = TRUE;
      else if (g_hash_table_lookup_extended (self->passphrases, entry->key_file, NULL, &known) &&
               (!known || g_strcmp0 (known, entry->tried) != 0))
        give_answer (entry, known);
      else if (!self->request->session->channel)
        give_answer (entry, NULL);
      else if (!unserved)
        unserved = entry;
    }
  if (unserved && !asking)
    ask (unserved, HELM_QUESTION_PASSPHRASE, unserved->key_file);
}

static void
on_question (HelmQuestionKind kind, const char *subject, gpointer data)
{
  Entry *entry = data;

  if (kind != HELM_QUESTION_PASSPHRASE)
    {
      ask (entry, kind, subject);
      return;
    }
  entry->key_file = g_strdup (subject);
  advance_soon (entry->enrolment);
}

static void
on_closed (const GError *error, gpointer data)
{
  Entry *entry = data;
  HelmHost *host = helm_hosts_find (entry->enrolment->grid, entry->name, NULL);

  end_entry (entry, error);
  if (host && !host->connection)
    helm_host_connect (host);
}

static void
on_greeted (const HelmHostFacts *facts, const char *const *keys, gpointer data)
{
  Entry *entry = data;
  HelmGrid *grid = entry->enrolment->grid;
  HelmHost *host = helm_hosts_find (grid, entry->name, NULL);
  g_autoptr (GError) error = NULL;
  HelmObject *object = build_entry_object (entry, &error);

  if (!object)
    {
      on_closed (error, entry);
      return;
    }
  helm_grid_put_object (grid, object);
  if (!host)
    helm_log (grid,
              (HelmLogEntry){ .host = entry->name,
                              .user = (char *) helm_session_get_user (entry->enrolment->request->session) },
              _ ("%s was added."), entry->name);
  entry->stage = STAGE_ADOPTED;
  helm_host_adopt (host ? host : helm_host_new (grid, entry->name), g_steal_pointer (&entry->connection),
                   facts, keys);
}

static gboolean
has_same (const HelmObject *a, const HelmObject *b, const char *key)
{
  return g_str_equal (helm_object_get (a, key), helm_object_get (b, key));
}

/* Root's "host add" has just installed the agent, which a new connection puts to work. */
static gboolean
may_be_upgraded (const Entry *entry, const HelmHost *host)
{
  const HelmSession *session = entry->enrolment->request->session;

  return host->grid->shared && session->uid == 0 && !session->relay && !helm_host_is_local (host);
}

static void
begin_entry (Entry *entry)
{
  static const HelmConnectionCallbacks callbacks = { on_progress, on_question, on_greeted, NULL, on_closed };
  HelmGrid *grid = entry->enrolment->grid;
  HelmHost *host = helm_hosts_find (grid, entry->name, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmObject) object = build_entry_object (entry, &error);

  if (object && host && host->leaving)
    helm_fail (&error, HELM_ERROR_FAILED, _ ("%s is being removed."), host->name);
  if (error)
    end_entry (entry, error);
  else if (host && host->up && !may_be_upgraded (entry, host) &&
           has_same (object, helm_host_get_object (host), "address") &&
           has_same (object, helm_host_get_object (host), "ssh_config"))
    {
      helm_grid_put_object (grid, g_steal_pointer (&object));
      end_or_install_key (entry, host);
    }
  else
    {
      if (host)
        helm_host_stand_by (host);
      entry->stage = STAGE_CONNECTING;
      entry->connection = helm_connection_new (grid, object, &callbacks, entry);
    }
}

static GVariant *
pack_result (const Enrolment *self)
{
  GVariantBuilder added, attended, failed, key_failed;

  g_variant_builder_init (&added, G_VARIANT_TYPE_STRING_ARRAY);
  g_variant_builder_init (&attended, G_VARIANT_TYPE_STRING_ARRAY);
  g_variant_builder_init (&failed, G_VARIANT_TYPE ("a{ss}"));
  g_variant_builder_init (&key_failed, G_VARIANT_TYPE ("a{ss}"));
  for (const Entry *entry = self->entries; entry < self->entries + self->n_entries; entry++)
    {
      if (entry->failure)
        g_variant_builder_add (&failed, "{s@s}", entry->name, helm_variant_new_text (entry->failure));
      else
        g_variant_builder_add (&added, "s", entry->name);
      if (entry->attended)
        g_variant_builder_add (&attended, "s", entry->name);
      if (entry->key_failure)
        g_variant_builder_add (&key_failed, "{s@s}", entry->name, helm_variant_new_text (entry->key_failure));
    }
  return helm_dict_new ("added", g_variant_builder_end (&added), "attended",
                        g_variant_builder_end (&attended), "failed", g_variant_builder_end (&failed),
                        "key_failed", g_variant_builder_end (&key_failed), NULL);
}

static gboolean
advance (gpointer data)
{
  Enrolment *self = data;

  while (self->n_begun < self->n_entries && self->n_begun - self->n_over < MAX_AT_ONCE)
    begin_entry (&self->entries[self->n_begun++]);
  serve_passphrases (self);
  self->advance_id = 0;
  if (self->n_over == self->n_entries)
    {
      helm_request_reply (self->request, pack_result (self), NULL);
      g_ptr_array_remove (self->grid->enrolments, self);
      enrolment_free (self);
    }
  return G_SOURCE_REMOVE;
}

static GHashTable *
read_slots (GVariant *body)
{
  g_autoptr (GVariant) given = g_variant_lookup_value (body, "slots", G_VARIANT_TYPE ("a{sx}"));
  GHashTable *slots = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  const char *name;
  gint64 count;

  for (gsize i = 0; given && i < g_variant_n_children (given); i++)
    {
      g_variant_get_child (given, i, "{&sx}", &name, &count);
      g_hash_table_insert (slots, g_ascii_strdown (name, -1), g_strdup_printf ("%" G_GINT64_FORMAT, count));
    }
  return slots;
}

static void
init_entry (Entry *entry, Enrolment *enrolment, const char *address)
{
  gboolean local =
      g_ascii_strcasecmp (address, "localhost") == 0 || g_ascii_strcasecmp (address, g_get_host_name ()) == 0;
  const HelmHost *known =
      helm_hosts_find (enrolment->grid, local ? "localhost" : helm_address_get_host (address), NULL);
  g_autofree char *typed = g_ascii_strdown (helm_address_get_host (address), -1);

  entry->enrolment = enrolment;
  entry->slots = g_hash_table_lookup (enrolment->slots, typed);
  entry->address = g_strdup (local || (known && helm_host_is_local (known)) ? "" : address);
  entry->name = g_strdup (known ? known->name : local ? g_get_host_name () : helm_address_get_host (address));
  tell (entry, "waiting", 0);
}

gboolean
helm_enrolment_begin (HelmGrid *grid, HelmRequest *request, GError **error)
{
  g_auto (GStrv) addresses =
      helm_expand_hosts (helm_or_empty (helm_dict_get_text (request->body, "addresses")), error);
  g_autoptr (HelmObject) trial =
      addresses ? build_object (grid, request->body, helm_address_get_host (addresses[0]), addresses[0], NULL,
                                error)
                : NULL;
  const char *agent = helm_dict_get_string (request->body, "ssh_auth_sock");
  Enrolment *self;

  if (!trial)
    return FALSE;
  if (!helm_is_empty (agent))
    {
      g_free (grid->ssh_auth_sock);
      grid->ssh_auth_sock = g_strdup (agent);
    }
  self = g_new0 (Enrolment, 1);
  self->grid = grid;
  self->request = helm_request_defer (request);
  self->passphrases = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_secret);
  self->slots = read_slots (request->body);
  self->n_entries = g_strv_length (addresses);
  self->entries = g_new0 (Entry, self->n_entries);
  for (guint i = 0; i < self->n_entries; i++)
    init_entry (&self->entries[i], self, addresses[i]);
  helm_farewells_pause (grid->farewells);
  g_ptr_array_add (grid->enrolments, self);
  advance_soon (self);
  return TRUE;
}

/* The entries that have begun and are not over. */
static GPtrArray *
list_under_way (HelmGrid *grid)
{
  GPtrArray *entries = g_ptr_array_new ();

  for (guint i = 0; i < grid->enrolments->len; i++)
    {
      const Enrolment *enrolment = grid->enrolments->pdata[i];

      for (Entry *entry = enrolment->entries; entry < enrolment->entries + enrolment->n_begun; entry++)
        if (entry->stage != STAGE_OVER)
          g_ptr_array_add (entries, entry);
    }
  return entries;
}

/* Answers the client's question @id, or all of them for 0. */
static void
answer (HelmGrid *grid, const HelmSession *session, gint64 id, const char *text)
{
  g_autoptr (GPtrArray) entries = list_under_way (grid);

  for (guint i = 0; i < entries->len; i++)
    {
      Entry *entry = entries->pdata[i];

      if (entry->enrolment->request->session != session || !entry->question_id ||
          (id && id != entry->question_id))
        continue;
      if (entry->key_file)
        g_hash_table_insert (entry->enrolment->passphrases, g_strdup (entry->key_file), g_strdup (text));
      give_answer (entry, text);
      advance_soon (entry->enrolment);
    }
}

void
helm_enrolments_answer (HelmGrid *grid, const HelmRequest *request)
{
  gint64 id = helm_dict_get_int (request->body, "id");

  if (id)
    answer (grid, request->session, id,
            helm_dict_get_bool (request->body, "accept")
                ? helm_or_empty (helm_dict_get_text (request->body, "secret"))
                : NULL);
}

void
helm_enrolments_session_closed (HelmGrid *grid, const HelmSession *session)
{
  answer (grid, session, 0, NULL);
}

void
helm_enrolments_host_settled (HelmGrid *grid, const char *name, const GError *error)
{
  g_autoptr (GPtrArray) entries = list_under_way (grid);

  for (guint i = 0; i < entries->len; i++)
    {
      Entry *entry = entries->pdata[i];

      if (entry->stage != STAGE_ADOPTED || g_ascii_strcasecmp (entry->name, name) != 0)
        continue;
      if (error)
        end_entry (entry, error);
      else
        end_or_install_key (entry, helm_hosts_find (grid, name, NULL));
    }
}

void
helm_enrolments_key_settled (HelmGrid *grid, const char *name, const GError *error)
{
  g_autoptr (GPtrArray) entries = list_under_way (grid);

  for (guint i = 0; i < entries->len; i++)
    {
      Entry *entry = entries->pdata[i];

      if (entry->stage != STAGE_KEY || g_ascii_strcasecmp (entry->name, name) != 0)
        continue;
      entry->key_failure = error ? g_strdup (error->message) : NULL;
      entry->attended &= error != NULL;
      end_entry (entry, NULL);
    }
}

void
helm_enrolments_drop (HelmGrid *grid)
{
  while (grid->enrolments->len > 0)
    enrolment_free (g_ptr_array_steal_index (grid->enrolments, 0));
}
