#include "config.h"

#include "agents/shepherd/environment.h"
#include "common/text.h"

/* Holds a hash of each NAME=VALUE that was noted. */
#define NOTES_VARIABLE "GRIDHELM_DEFAULTS"

struct HelmEnvironment
{
  GHashTable *pairs; /* a set of NAME=VALUE, compared by name */
};

static guint
hash_name (gconstpointer pair)
{
  guint hash = 0;

  for (const guchar *at = pair; *at && *at != '='; at++)
    hash = hash * 33 + *at;
  return hash;
}

static gboolean
equal_names (gconstpointer a, gconstpointer b)
{
  gsize length = strcspn (a, "=");

  return strcspn (b, "=") == length && memcmp (a, b, length) == 0;
}

HelmEnvironment *
helm_environment_new (char *const *login)
{
  HelmEnvironment *self = g_new (HelmEnvironment, 1);

  self->pairs = g_hash_table_new_full (hash_name, equal_names, g_free, NULL);
  helm_environment_set_pairs (self, login);
  return self;
}

void
helm_environment_free (HelmEnvironment *self)
{
  g_hash_table_unref (self->pairs);
  g_free (self);
}

static char *
make_note (const char *pair)
{
  return g_strdup_printf ("%08x:", g_str_hash (pair));
}

static gboolean
is_from_enclosing_job (const char *pair, const char *notes, gboolean in_rank)
{
  static const char *const of_job[] = { "PE=",          "PE_HOSTFILE=", "JOB_SCRIPT=",
                                        "SGE_BINDING=", "SGE_O_",       (NOTES_VARIABLE "=") };
  static const char *const of_rank[] = { "OMPI_", "PMIX_", "PMI_", "PRTE_", "HYDRA_", "HYDI_", "MPI_LOCAL" };
  g_autofree char *note = notes ? make_note (pair) : NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (of_job); i++)
    if (g_str_has_prefix (pair, of_job[i]))
      return TRUE;
  for (gsize i = 0; in_rank && i < G_N_ELEMENTS (of_rank); i++)
    if (g_str_has_prefix (pair, of_rank[i]))
      return TRUE;
  return note && strstr (notes, note);
}

/* The account on the host may have another name and home than the sender's. */
static gboolean
is_senders_account (const char *pair, char *const *origin)
{
  static const char *const names[][2] = { { "HOME=", "SGE_O_HOME" },
                                          { "USER=", "SGE_O_LOGNAME" },
                                          { "LOGNAME=", "SGE_O_LOGNAME" } };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_has_prefix (pair, names[i][0]))
      return g_strcmp0 (pair + strlen (names[i][0]), helm_pairs_get (origin, names[i][1])) == 0;
  return FALSE;
}

void
helm_environment_add_sent (HelmEnvironment *self, char *const *sent, char *const *origin)
{
  const char *notes = helm_pairs_get (sent, NOTES_VARIABLE);
  gboolean in_rank = helm_pairs_get (sent, "OMPI_COMM_WORLD_RANK") || helm_pairs_get (sent, "PMI_RANK");

  for (const char *const *pair = helm_strv (sent); *pair; pair++)
    if (strchr (*pair, '=') && !is_from_enclosing_job (*pair, notes, in_rank) &&
        !is_senders_account (*pair, origin))
      g_hash_table_add (self->pairs, g_strdup (*pair));
}

const char *
helm_environment_get (const HelmEnvironment *self, const char *name)
{
  const char *pair = g_hash_table_lookup (self->pairs, name);

  return pair ? pair + strlen (name) + 1 : NULL;
}

void
helm_environment_set (HelmEnvironment *self, const char *name, const char *value)
{
  if (value)
    g_hash_table_add (self->pairs, g_strconcat (name, "=", value, NULL));
  else
    g_hash_table_remove (self->pairs, name);
}

void
helm_environment_set_number (HelmEnvironment *self, const char *name, gint64 value)
{
  char text[24];

  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, value);
  helm_environment_set (self, name, text);
}

void
helm_environment_set_pairs (HelmEnvironment *self, char *const *pairs)
{
  for (const char *const *pair = helm_strv (pairs); *pair; pair++)
    if (strchr (*pair, '='))
      g_hash_table_add (self->pairs, g_strdup (*pair));
}

void
helm_environment_set_noted (HelmEnvironment *self, char *const *pairs)
{
  g_autoptr (GString) notes = g_string_new (helm_environment_get (self, NOTES_VARIABLE));

  for (const char *const *pair = helm_strv (pairs); *pair; pair++)
    {
      g_autofree char *note = make_note (*pair);

      g_string_append (notes, note);
    }
  helm_environment_set_pairs (self, pairs);
  helm_environment_set (self, NOTES_VARIABLE, notes->str);
}

void
helm_environment_prepend_path (HelmEnvironment *self, const char *folder)
{
  const char *old = helm_environment_get (self, "PATH");
  g_autofree char *first = g_strconcat (folder, ":", NULL);
  g_autofree char *path =
      g_strconcat (first, helm_is_empty (old) ? "/usr/local/bin:/usr/bin:/bin" : old, NULL);

  if (!old || !g_str_has_prefix (old, first))
    helm_environment_set (self, "PATH", path);
}

char **
helm_environment_list (const HelmEnvironment *self)
{
  return (char **) g_hash_table_get_keys_as_array (self->pairs, NULL);
}
