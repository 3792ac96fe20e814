#include "config.h"

#include "common/channel.h"
#include "common/error.h"
#include "common/site-server.h"
#include "common/text.h"
#include "ui/grids/site.h"
#include "ui/language/sentences.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

#define ANSWER_TIMEOUT_MS 120000

struct _HelmSite
{
  GObject parent_instance;
  char *name;
  const char *grid;   /* interned */
  const char *home;   /* interned; atomic */
  HelmChannel *fresh; /* atomic: left here, so that attaching never waits for a call */
  GMutex mutex;       /* over the channel */
  HelmChannel *channel;
};

G_DEFINE_FINAL_TYPE (HelmSite, helm_site, G_TYPE_OBJECT)

HelmSite *
helm_site_new (const char *name)
{
  HelmSite *self = g_object_new (HELM_TYPE_SITE, NULL);

  self->name = g_strdup (name);
  return self;
}

void
helm_site_set_grid (HelmSite *self, const char *grid)
{
  self->grid = g_intern_string (grid);
}

void
helm_site_attach (HelmSite *self, int fd, const char *home)
{
  HelmChannel *unused = g_atomic_pointer_exchange (&self->fresh, helm_channel_new (fd));

  g_clear_pointer (&unused, helm_channel_free);
  g_atomic_pointer_set (&self->home, g_intern_string (home));
}

const char *
helm_site_get_name (HelmSite *self)
{
  return self ? self->name : NULL;
}

const char *
helm_site_get_home (HelmSite *self)
{
  return helm_site_get_name (self) ? g_atomic_pointer_get (&self->home) : g_get_home_dir ();
}

char *
helm_site_resolve (HelmSite *self, const char *text, const char *base)
{
  g_autoptr (GFile) file = NULL;

  if (text[0] == '~' && (text[1] == '/' || !text[1]))
    return g_canonicalize_filename (text + 1 + strspn (text + 1, "/"), helm_site_get_home (self));
  if (helm_site_get_name (self))
    return g_canonicalize_filename (text, base ? base : helm_site_get_home (self));
  if (text[0] != '~' && !g_str_has_prefix (text, "file://"))
    return g_canonicalize_filename (text, base);
  file = g_file_parse_name (text);
  return g_file_get_path (file);
}

static GVariant *
ask_remotely (HelmSite *self, const char *kind, GVariant *body, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  HelmChannel *fresh = g_atomic_pointer_exchange (&self->fresh, NULL);
  g_autoptr (GError) failure = NULL;
  g_autofree char *why = NULL;
  GVariant *reply;

  if (fresh)
    {
      g_clear_pointer (&self->channel, helm_channel_free);
      self->channel = fresh;
    }
  reply =
      self->channel ? helm_channel_call_sync (self->channel, kind, body, ANSWER_TIMEOUT_MS, &failure) : NULL;
  if (reply)
    return reply;
  if (!failure || failure->code == HELM_ERROR_UNREACHABLE)
    {
      helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The files on %s are out of reach"), self->name);
      return NULL;
    }
  why = helm_translate_sentence (failure->message);
  /* Translators: a machine's name, and what went wrong with a file there. */
  helm_fail (error, failure->code, _ ("On %s: %s"), self->name, why);
  return NULL;
}

GVariant *
helm_site_ask (HelmSite *self, const char *kind, GVariant *body, GError **error)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (body);
  GVariant *reply;

  if (helm_site_get_name (self))
    return ask_remotely (self, kind, owned, error);
  reply = helm_site_server_answer (kind, owned, error);
  return reply ? g_variant_ref_sink (reply) : NULL;
}

static GVariant *
ask_about (HelmSite *self, const char *kind, const char *path, const char *text, GError **error)
{
  return helm_site_ask (
      self, kind,
      helm_dict_new ("path", helm_variant_new_string (path), "text", helm_variant_new_string (text), NULL),
      error);
}

static char *
ask_for_path (HelmSite *self, const char *kind, const char *path, GError **error)
{
  g_autoptr (GVariant) reply = ask_about (self, kind, path, NULL, error);

  return reply ? g_strdup (helm_or_empty (helm_dict_get_string (reply, "path"))) : NULL;
}

HelmSubmission *
helm_site_read_submission (HelmSite *self, const char *const *words, const char *folder, GError **error)
{
  g_autoptr (GVariant) reply =
      helm_site_ask (self, "read-submission",
                     helm_dict_new ("words", g_variant_new_bytestring_array (words, -1), "folder",
                                    helm_variant_new_string (folder), "grid",
                                    helm_variant_new_string (self ? self->grid : NULL), NULL),
                     error);
  HelmJobSpec *spec = reply ? helm_dict_dup_record (reply, "spec", helm_job_spec_type (), error) : NULL;
  HelmSubmission *submission;

  if (!spec)
    return NULL;
  submission = g_new0 (HelmSubmission, 1);
  submission->spec = spec;
  submission->verify = (char) helm_dict_get_int (reply, "verify");
  return submission;
}

GString *
helm_site_read_text (HelmSite *self, const char *path, GError **error)
{
  g_autoptr (GVariant) reply = ask_about (self, "read-text", path, NULL, error);
  g_autoptr (GVariant) data = NULL;

  if (!reply)
    return NULL;
  data = g_variant_lookup_value (reply, "data", G_VARIANT_TYPE_BYTESTRING);
  return data ? g_string_new_len (g_variant_get_data (data), (gssize) g_variant_get_size (data))
              : g_string_new (NULL);
}

gboolean
helm_site_write_text (HelmSite *self, const char *path, const char *text, GError **error)
{
  g_autoptr (GVariant) reply = ask_about (self, "write-text", path, text, error);

  return reply != NULL;
}

char *
helm_site_dup_work_folder (HelmSite *self, const char *path, GError **error)
{
  return ask_for_path (self, "work-folder", path, error);
}

char *
helm_site_install_example (HelmSite *self, GError **error)
{
  return ask_for_path (self, "install-example", NULL, error);
}

static void
helm_site_finalize (GObject *object)
{
  HelmSite *self = HELM_SITE (object);

  g_clear_pointer (&self->fresh, helm_channel_free);
  g_clear_pointer (&self->channel, helm_channel_free);
  g_mutex_clear (&self->mutex);
  g_free (self->name);
  G_OBJECT_CLASS (helm_site_parent_class)->finalize (object);
}

static void
helm_site_class_init (HelmSiteClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_site_finalize;
}

static void
helm_site_init (HelmSite *self)
{
  self->home = "/";
  g_mutex_init (&self->mutex);
}
