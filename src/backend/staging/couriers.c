#include "config.h"

#include "backend/staging/couriers.h"
#include "common/error.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

typedef struct
{
  char *name;
  GCancellable *cancellable;
  void (*on_end) (const char *name, const GError *error, gpointer user_data);
  gpointer user_data;
} Errand;

static gboolean
is_local (gpointer name, gpointer host, gpointer data)
{
  return helm_host_is_local (host);
}

HelmHost *
helm_courier_find_home (HelmGrid *grid, const char *home)
{
  return home ? g_hash_table_lookup (grid->hosts, home) : g_hash_table_find (grid->hosts, is_local, NULL);
}

static void
end_errand (GVariant *body, const GError *error, gpointer data)
{
  Errand *errand = data;

  if (!g_cancellable_is_cancelled (errand->cancellable))
    errand->on_end (errand->name, error, errand->user_data);
  g_object_unref (errand->cancellable);
  g_free (errand->name);
  g_free (errand);
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer errand)
{
  g_autoptr (GError) error = NULL;

  if (g_subprocess_wait_finish (G_SUBPROCESS (process), result, &error))
    helm_courier_check_status (g_subprocess_get_status (G_SUBPROCESS (process)), &error);
  end_errand (NULL, error, errand);
}

static void
run_here (const HelmGrid *grid, Errand *errand)
{
  g_autofree char *program = helm_sibling_program ("gridhelm-agent");
  g_autofree char *socket = g_build_filename (grid->folder, HELM_MASTER_SOCKET, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) process =
      g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, &error, program, "deliver", socket, errand->name, NULL);

  if (process)
    g_subprocess_wait_async (process, errand->cancellable, on_exited, errand);
  else
    end_errand (NULL, error, errand);
}

void
helm_courier_send (HelmGrid *grid, const HelmParcel *parcel, GCancellable *cancellable,
                   void (*on_end) (const char *name, const GError *error, gpointer user_data),
                   gpointer user_data)
{
  HelmHost *home = helm_courier_find_home (grid, parcel->home);
  Errand *errand = g_new (Errand, 1);

  *errand = (Errand){ g_strdup (parcel->name), g_object_ref (cancellable), on_end, user_data };
  /* The master's machine need not be a host. */
  if (!parcel->home && !helm_host_is_connected (home) && parcel->uid == geteuid ())
    run_here (grid, errand);
  else
    helm_host_call (home, "stage-deliver",
                    helm_dict_new ("name", helm_variant_new_text (parcel->name), "uid",
                                   g_variant_new_int64 (parcel->uid), "user",
                                   helm_variant_new_text (parcel->owner), NULL),
                    end_errand, errand);
}
