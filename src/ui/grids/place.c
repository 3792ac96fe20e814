#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/paths.h"
#include "common/shared-grid.h"
#include "common/text.h"
#include "ui/grids/place.h"

#include <glib/gi18n-lib.h>

HELM_DEFINE_RECORD (HelmPlace, helm_place, HELM_PLACE_FIELDS)

static gboolean
check_grid_name (const char *name, GError **error)
{
  g_autofree char *printable = helm_printable (name);

  return (*name && *name != '.' && !strpbrk (name, "/[]") && g_str_equal (name, printable)) ||
         helm_fail (
             error, HELM_ERROR_INVALID,
             _ ("“%s” will not do as a grid’s name: it cannot be empty, start with “.” or hold “/” or brackets"),
             printable);
}

HelmPlace *
helm_place_new_local (const char *grid, GError **error)
{
  if (grid && !check_grid_name (grid, error))
    return NULL;
  return helm_place_copy (&(HelmPlace){ .grid = (char *) (grid ? grid : helm_grid_name ()) });
}

HelmPlace *
helm_place_new_remote (const char *text, GError **error)
{
  g_autofree char *address = g_strstrip (g_strdup (text));
  char *grid = strchr (address, '/');
  g_auto (GStrv) addresses = NULL;

  if (grid)
    *grid++ = '\0';
  if (!(addresses = helm_expand_hosts (address, error)) || (grid && !check_grid_name (grid, error)))
    return NULL;
  if (g_strv_length (addresses) == 1)
    return helm_place_copy (&(HelmPlace){ .address = addresses[0], .grid = grid });
  helm_fail (error, HELM_ERROR_INVALID, _ ("Name one machine, as in user@head"));
  return NULL;
}

char *
helm_place_dup_name (const HelmPlace *self)
{
  return self->address ? g_strjoin ("/", self->address, self->grid, NULL) : helm_printable (self->grid);
}

gboolean
helm_place_equal (const HelmPlace *self, const HelmPlace *other)
{
  return g_strcmp0 (self->address, other->address) == 0 && g_strcmp0 (self->grid, other->grid) == 0;
}

static char *
dup_file_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "gridhelm", "grids.ini", NULL);
}

/* A group for each grid, under its name. A missing file is an empty one. */
static GKeyFile *
load_file (GError **error)
{
  g_autofree char *path = dup_file_path ();
  g_autoptr (GKeyFile) file = g_key_file_new ();

  if (!g_file_test (path, G_FILE_TEST_EXISTS) ||
      g_key_file_load_from_file (file, path, G_KEY_FILE_KEEP_COMMENTS, error))
    return g_steal_pointer (&file);
  g_prefix_error (error, "%s: ", path);
  return NULL;
}

static void
fill_from_file (HelmPlace *self, GKeyFile *file, const char *name)
{
  if (!self->ssh_config)
    self->ssh_config = g_key_file_get_string (file, name, "ssh_config", NULL);
  if (!self->folder)
    self->folder = g_key_file_get_string (file, name, "folder", NULL);
}

void
helm_place_recall (HelmPlace *self)
{
  g_autoptr (GKeyFile) file = load_file (NULL);
  g_autofree char *name = helm_place_dup_name (self);

  if (file && self->address)
    fill_from_file (self, file, name);
}

static void
list_local (GPtrArray *places)
{
  g_autofree char *usual = helm_grid_folder (NULL);
  g_autofree char *home = g_path_get_dirname (helm_or_empty (usual));
  g_autoptr (GDir) dir = g_dir_open (home, 0, NULL);
  const char *name;

  g_ptr_array_add (places, helm_place_new_local (NULL, NULL));
  while (dir && (name = g_dir_read_name (dir)))
    {
      g_autofree char *database = g_build_filename (home, name, "grid.db", NULL);

      if (!g_str_equal (name, helm_grid_name ()) && check_grid_name (name, NULL) &&
          g_file_test (database, G_FILE_TEST_EXISTS))
        g_ptr_array_add (places, helm_place_new_local (name, NULL));
    }
  if (helm_grid_is_shared (HELM_SHARED_GRID) && !g_str_equal (helm_grid_name (), HELM_SHARED_GRID))
    g_ptr_array_add (places, helm_place_new_local (HELM_SHARED_GRID, NULL));
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const HelmPlace *first = *(const HelmPlace *const *) a, *second = *(const HelmPlace *const *) b;
  int order = helm_compare_names (helm_or_empty (first->address), helm_or_empty (second->address));

  return order ? order : helm_compare_names (helm_or_empty (first->grid), helm_or_empty (second->grid));
}

GPtrArray *
helm_places_list (void)
{
  GPtrArray *places = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_place_free);
  g_autoptr (GKeyFile) file = load_file (NULL);
  g_auto (GStrv) names = file ? g_key_file_get_groups (file, NULL) : NULL;

  list_local (places);
  for (const char *const *name = helm_strv (names); *name; name++)
    {
      HelmPlace *place = helm_place_new_remote (*name, NULL);

      if (!place)
        continue;
      fill_from_file (place, file, *name);
      g_ptr_array_add (places, place);
    }
  g_ptr_array_sort (places, compare_places);
  return places;
}

/* A file that cannot be read is left as it is. */
static gboolean
rewrite_file (const HelmPlace *place, gboolean keep, GError **error)
{
  g_autoptr (GKeyFile) file = load_file (error);
  g_autofree char *name = helm_place_dup_name (place);
  g_autofree char *path = dup_file_path ();
  g_autofree char *folder = g_path_get_dirname (path);

  if (!file)
    return FALSE;
  if (keep)
    {
      g_key_file_set_string (file, name, "ssh_config", helm_or_empty (place->ssh_config));
      g_key_file_set_string (file, name, "folder", helm_or_empty (place->folder));
    }
  else
    g_key_file_remove_group (file, name, NULL);
  return helm_make_private_folder (folder, error) && g_key_file_save_to_file (file, path, error);
}

gboolean
helm_places_save (const HelmPlace *place, GError **error)
{
  return rewrite_file (place, TRUE, error);
}

gboolean
helm_places_forget (const HelmPlace *place, GError **error)
{
  return rewrite_file (place, FALSE, error);
}
