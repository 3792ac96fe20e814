#include "config.h"

#include "common/attachment.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/paths.h"
#include "common/quantity.h"
#include "common/submit/text-file.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define GROUP "cluster"
#define MAX_FILE_BYTES (1 << 20)

HELM_DEFINE_RECORD (HelmAttachment, helm_attachment, HELM_ATTACHMENT_FIELDS)

const HelmEngineKind *
helm_engine_kinds (void)
{
  static const HelmEngineKind kinds[] = {
    { "slurm", "Slurm", "sbatch", "SLURM_CONF SLURM_CONF_SERVER" },
    { "gridengine", "Grid Engine", "qping", "SGE_ROOT SGE_CELL SGE_QMASTER_PORT SGE_EXECD_PORT" },
    { NULL },
  };

  return kinds;
}

const HelmEngineKind *
helm_engine_kind_find (const char *name, GError **error)
{
  for (const HelmEngineKind *kind = helm_engine_kinds (); kind->name; kind++)
    if (g_ascii_strcasecmp (kind->name, helm_or_empty (name)) == 0)
      return kind;
  helm_fail (error, HELM_ERROR_INVALID, _ ("The engine must be “slurm” or “gridengine”, not “%s”"),
             helm_or_empty (name));
  return NULL;
}

static gboolean
check (const HelmAttachment *self, GError **error)
{
  g_auto (GStrv) addresses = NULL;

  if (!helm_engine_kind_find (self->engine, error))
    return FALSE;
  if (self->interval_s < 1 || self->interval_s > HELM_MAX_INTERVAL_S)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The interval must be from 1 to %d seconds"),
                      HELM_MAX_INTERVAL_S);
  if (!g_utf8_validate (helm_or_empty (self->ssh_config), -1, NULL) ||
      !g_utf8_validate (helm_or_empty (self->setup), -1, NULL))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("The setup command and the path of the SSH configuration file must be UTF-8"));
  if (!self->via)
    return TRUE;
  addresses = helm_expand_hosts (self->via, error);
  return addresses && (g_str_equal (addresses[0], self->via) ||
                       helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not one address"), self->via));
}

static gboolean
read_key (HelmAttachment *self, GKeyFile *file, const char *group, const char *key, GError **error)
{
  const struct
  {
    const char *key;
    char **field;
  } texts[] = { { "engine", &self->engine },
                { "via", &self->via },
                { "ssh_config", &self->ssh_config },
                { "setup", &self->setup } };
  g_autofree char *value = g_key_file_get_string (file, group, key, error);

  if (*error)
    return FALSE;
  g_strstrip (value);
  if (g_ascii_strcasecmp (key, "interval") == 0)
    {
      if (!helm_parse_int (value, 1, HELM_MAX_INTERVAL_S, &self->interval_s))
        self->interval_s = 0;
      return TRUE;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (g_ascii_strcasecmp (key, texts[i].key) == 0)
      {
        g_free (*texts[i].field);
        *texts[i].field = *value ? g_steal_pointer (&value) : NULL;
        return TRUE;
      }
  return helm_fail (error, HELM_ERROR_INVALID, _ ("There is no setting “%s”"), key);
}

static gboolean
read_text (HelmAttachment *self, const GString *text, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_auto (GStrv) groups = NULL;

  if (!g_key_file_load_from_data (file, text->str, text->len, G_KEY_FILE_NONE, error))
    return FALSE;
  groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group; group++)
    {
      g_auto (GStrv) keys = g_key_file_get_keys (file, *group, NULL, NULL);

      for (char **key = keys; *key; key++)
        if (!read_key (self, file, *group, *key, error))
          return FALSE;
    }
  return check (self, error);
}

HelmAttachment *
helm_attachment_load (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, HELM_ATTACHMENT_FILE, NULL);
  g_autoptr (GString) text =
      g_file_test (path, G_FILE_TEST_EXISTS) ? helm_read_text_file (path, MAX_FILE_BYTES, error) : NULL;
  g_autoptr (HelmAttachment) self = helm_attachment_new ();
  GError *failure = NULL;

  self->interval_s = HELM_DEFAULT_INTERVAL_S;
  if (text && !read_text (self, text, &failure))
    g_propagate_prefixed_error (error, failure, "%s: ", path);
  return text && !failure ? g_steal_pointer (&self) : NULL;
}

static void
add_assignment (GStrvBuilder *words, const char *name, const char *value)
{
  g_autofree char *quoted = g_shell_quote (value);
  g_autofree char *word = g_strconcat (name, "=", quoted, NULL);

  g_strv_builder_add (words, word);
}

/* "gridhelmctl env" sets SGE_ROOT too, to a folder without a real cell. */
static gboolean
leads_to_gridhelm (const char *variable)
{
  g_autofree char *master = helm_site_file ("act_qmaster");

  return (g_str_equal (variable, "SGE_ROOT") || g_str_equal (variable, "SGE_CELL")) &&
         (!master || !g_file_test (master, G_FILE_TEST_EXISTS));
}

/* The master runs a fresh login shell, which would not know what the user has set by hand. */
static char *
describe_environment (const HelmEngineKind *kind)
{
  g_auto (GStrv) names = g_strsplit (kind->variables, " ", -1);
  g_autofree char *command = g_find_program_in_path (kind->command);
  g_autofree char *folder = command ? g_path_get_dirname (command) : NULL;
  g_autofree char *quoted = folder ? g_shell_quote (folder) : NULL;
  g_autofree char *path = folder ? g_strconcat ("PATH=", quoted, ":\"$PATH\"", NULL) : NULL;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  /* Unlike "export", this is the same in every kind of shell. */
  g_strv_builder_add (builder, "exec env");
  for (char **name = names; *name; name++)
    if (g_getenv (*name) && !leads_to_gridhelm (*name))
      add_assignment (builder, *name, g_getenv (*name));
  if (path && !g_str_equal (folder, "/usr/bin") && !g_str_equal (folder, "/bin"))
    g_strv_builder_add (builder, path);
  g_strv_builder_add (builder, "/bin/sh");
  words = g_strv_builder_end (builder);
  return words[2] ? g_strjoinv (" ", words) : NULL;
}

gboolean
helm_attachment_create (const HelmAttachment *self, const char *name, GError **error)
{
  g_autofree char *folder = helm_grid_folder_of (name, error);
  g_autofree char *path = g_build_filename (helm_or_empty (folder), HELM_ATTACHMENT_FILE, NULL);
  g_autofree char *database = g_build_filename (helm_or_empty (folder), "grid.db", NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *setup = NULL;
  const HelmEngineKind *kind;

  if (!folder || !check (self, error))
    return FALSE;
  if (!*name)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The grid needs a name"));
  if (g_file_test (path, G_FILE_TEST_EXISTS) || g_file_test (database, G_FILE_TEST_EXISTS))
    return helm_fail (error, HELM_ERROR_EXISTS, _ ("There is already a grid “%s”"), name);
  kind = helm_engine_kind_find (self->engine, NULL);
  setup = self->via || self->setup ? g_strdup (self->setup) : describe_environment (kind);
  g_key_file_set_string (file, GROUP, "engine", kind->name);
  g_key_file_set_string (file, GROUP, "via", helm_or_empty (self->via));
  g_key_file_set_string (file, GROUP, "ssh_config", helm_or_empty (self->ssh_config));
  g_key_file_set_string (file, GROUP, "setup", helm_or_empty (setup));
  g_key_file_set_int64 (file, GROUP, "interval", self->interval_s);
  return helm_make_private_folder (folder, error) && g_key_file_save_to_file (file, path, error);
}

gboolean
helm_grid_is_far (const char *name)
{
  g_autofree char *folder = helm_grid_folder_of (name, NULL);
  g_autoptr (HelmAttachment) attachment = folder ? helm_attachment_load (folder, NULL) : NULL;

  return attachment && attachment->via;
}
