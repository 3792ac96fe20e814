#include "config.h"

#include "common/channel.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/site-server.h"
#include "common/staging/site-upload.h"
#include "common/submit/submission.h"
#include "common/submit/text-file.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXAMPLE_FOLDER "gridhelm-examples"

static const char *
get_path (GVariant *body, const char *key)
{
  return helm_or_empty (helm_dict_get_string (body, key));
}

static GVariant *
pack_path (const char *path)
{
  return helm_dict_new ("path", helm_variant_new_string (path), NULL);
}

static GVariant *
read_submission (GVariant *body, GError **error)
{
  g_auto (GStrv) words = NULL;
  g_autoptr (HelmSubmission) submission = NULL;

  g_variant_lookup (body, "words", "^aay", &words);
  submission = helm_submission_new_for_grid (helm_strv (words), get_path (body, "folder"),
                                             helm_dict_get_string (body, "grid"), error);
  return submission ? helm_dict_new ("spec", helm_job_spec_pack (submission->spec), "verify",
                                     g_variant_new_int64 (submission->verify), NULL)
                    : NULL;
}

static GVariant *
read_text (GVariant *body, GError **error)
{
  g_autoptr (GString) text = helm_read_text_file (get_path (body, "path"), HELM_MAX_SCRIPT_BYTES, error);

  return text ? helm_dict_new ("data",
                               g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, text->str, text->len, 1), NULL)
              : NULL;
}

/* A link stays a link, and a file keeps its permissions. */
static GVariant *
write_text (GVariant *body, GError **error)
{
  g_autofree char *target = realpath (get_path (body, "path"), NULL);
  const char *path = target ? target : get_path (body, "path");
  struct stat before = { .st_mode = 0666 };

  if (target && (access (path, W_OK) < 0 || stat (path, &before) < 0))
    helm_fail_errno (error, _ ("Cannot write %s"), path);
  else if (g_file_set_contents_full (path, get_path (body, "text"), -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                     (int) (before.st_mode & ACCESSPERMS), error))
    return g_variant_new ("a{sv}", NULL);
  return NULL;
}

static GVariant *
choose_work_folder (GVariant *body, GError **error)
{
  g_autofree char *beside = g_path_get_dirname (get_path (body, "path"));

  return pack_path (access (beside, W_OK) == 0 ? beside : helm_or_empty (g_getenv ("HOME")));
}

static GVariant *
install_example (GVariant *body, GError **error)
{
  g_autofree char *original = helm_sibling_program ("gridhelm-primes");
  g_autofree char *folder = g_build_filename ("/", helm_or_empty (g_getenv ("HOME")), EXAMPLE_FOLDER, NULL);
  g_autofree char *program = g_build_filename (folder, "primes", NULL);
  g_autofree char *bytes = NULL;
  gsize size;

  if (!g_file_get_contents (original, &bytes, &size, NULL))
    helm_fail (error, HELM_ERROR_NOT_FOUND,
               _ ("The example is missing: it is built only where Open MPI is installed"));
  else if (g_mkdir_with_parents (folder, 0755) < 0)
    helm_fail_errno (error, _ ("Cannot make the folder %s"), folder);
  /* Replaced, not overwritten, because an earlier copy may be running. */
  else if (g_file_set_contents_full (program, bytes, (gssize) size, G_FILE_SET_CONTENTS_CONSISTENT, 0755,
                                     error))
    return pack_path (program);
  return NULL;
}

GVariant *
helm_site_server_answer (const char *kind, GVariant *body, GError **error)
{
  static const struct
  {
    const char *kind;
    GVariant *(*answer) (GVariant *body, GError **error);
  } requests[] = {
    { "read-submission", read_submission }, { "read-text", read_text },
    { "write-text", write_text },           { "work-folder", choose_work_folder },
    { "install-example", install_example }, { "stage-inputs", helm_site_upload_answer },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (requests); i++)
    if (g_str_equal (kind, requests[i].kind))
      return requests[i].answer (body, error);
  helm_fail (error, HELM_ERROR_PROTOCOL, _ ("This grid cannot do “%s”"), kind);
  return NULL;
}

static gpointer
serve (gpointer data)
{
  g_autoptr (HelmChannel) channel = data;

  for (;;)
    {
      g_auto (HelmMessage) request = { 0 };
      g_autoptr (GError) error = NULL;
      GVariant *reply;

      if (!helm_channel_receive_sync (channel, &request, -1, NULL))
        return NULL;
      reply = helm_site_server_answer (request.kind, request.body, &error);
      if (reply)
        helm_channel_reply (channel, request.serial, reply);
      else
        helm_channel_reply_error (channel, request.serial, error);
    }
}

int
helm_site_server_start (GError **error)
{
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    {
      helm_fail_errno (error, _ ("Cannot make a socket"));
      return -1;
    }
  g_thread_unref (g_thread_new ("site-server", serve, helm_channel_new (ends[1])));
  return ends[0];
}
