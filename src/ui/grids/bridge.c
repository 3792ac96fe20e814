#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/paths.h"
#include "common/text.h"
#include "ssh/output.h"
#include "ui/grids/bridge.h"
#include "ui/language/sentences.h"
#include "ui/widgets/util.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

/* The script's side of these is in bridge.sh. */
#define BEGIN_LINE "@gridhelm begin\n"
#define READY_MARK "@gridhelm ready "
#define STATUS_NOT_FOUND 127

struct HelmBridge
{
  const HelmPlace *place;
  HelmBridgeReadyFunc on_ready;
  HelmBridgeEndedFunc on_ended;
  gpointer user_data;
  int fd; /* -1 once given away */
  guint source_id;
  GString *line;
  char *chatter; /* the last line that the login printed */
};

/* A byte at a time, since what follows the last line is the master's. FALSE when there is no more for us. */
static gboolean
read_lines (HelmBridge *self)
{
  gssize length;
  char byte;

  for (guint i = 0; i < HELM_MAX_ERRORS_BYTES; i++)
    {
      length = recv (self->fd, &byte, 1, MSG_DONTWAIT);
      if (length <= 0)
        return length < 0 && errno == EAGAIN;
      if (byte != '\n')
        helm_append_to_tail (self->line, &byte, 1);
      else if (g_str_has_prefix (self->line->str, READY_MARK))
        {
          self->on_ready (g_steal_fd (&self->fd), self->line->str + strlen (READY_MARK), self->user_data);
          return FALSE;
        }
      else if (self->line->len > 0)
        {
          g_free (self->chatter);
          self->chatter = helm_dup_last_line (self->line->str);
          g_string_truncate (self->line, 0);
        }
    }
  return TRUE;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  HelmBridge *self = data;

  if (!read_lines (self))
    g_clear_handle_id (&self->source_id, g_source_remove);
  return G_SOURCE_CONTINUE;
}

static void
explain_no_start (HelmBridge *self, int status, const char *errors, GError **error)
{
  const char *host = helm_address_get_host (self->place->address);
  g_autofree char *complaint = helm_dup_last_line (errors);

  if (status == STATUS_NOT_FOUND && !helm_is_empty (self->place->folder))
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no gridhelmctl in %s on %s"), self->place->folder,
               host);
  else if (status == STATUS_NOT_FOUND)
    helm_fail (
        error, HELM_ERROR_NOT_FOUND,
        _ ("gridhelmctl is not on your PATH on %s: install Gridhelm there, or give its folder under “Connect to a Grid”"),
        host);
  else if (complaint || self->chatter)
    helm_fail (error, HELM_ERROR_FAILED, _ ("The login shell does not run commands: %s"),
               complaint ? complaint : self->chatter);
  else
    helm_fail (error, HELM_ERROR_FAILED, _ ("The login shell does not run commands: it ended with status %d"),
               status);
}

static void
explain_end (const char *errors, GError **error)
{
  g_autofree char *complaint = helm_dup_last_line (errors);
  g_autofree char *translated = NULL;

  if (!complaint)
    return;
  translated = helm_translate_sentence (
      g_str_has_prefix (complaint, "gridhelmctl: ") ? complaint + strlen ("gridhelmctl: ") : complaint);
  helm_fail (error, HELM_ERROR_UNREACHABLE, "%s", translated);
}

static void
on_exit_status (int status, const char *errors, gpointer data)
{
  HelmBridge *self = data;
  const char *begun = g_strrstr (errors, BEGIN_LINE);
  g_autoptr (GError) error = NULL;

  if (self->source_id)
    read_lines (self);
  g_clear_handle_id (&self->source_id, g_source_remove);
  if (begun)
    explain_end (begun + strlen (BEGIN_LINE), &error);
  else
    explain_no_start (self, status, errors, &error);
  self->on_ended (error, self->user_data);
}

static char *
write_script (const HelmPlace *place, const char *option)
{
  g_autoptr (GBytes) script = g_resources_lookup_data (HELM_RESOURCE_PATH "/bridge.sh", 0, NULL);
  g_autofree char *own_folder = helm_sibling_program ("");
  g_autofree char *grid = g_shell_quote (helm_or_empty (place->grid));
  g_autofree char *chosen = g_shell_quote (helm_or_empty (place->folder));
  g_autofree char *like_console = g_shell_quote (own_folder);

  return g_strdup_printf ("%smain %s %s %s %s; exit\n", (const char *) g_bytes_get_data (script, NULL), grid,
                          chosen, like_console, helm_or_empty (option));
}

static void
report_no_socket (gpointer data)
{
  HelmBridge *self = data;
  g_autoptr (GError) error = NULL;

  self->source_id = 0;
  helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("Cannot make a socket"));
  self->on_ended (error, self->user_data);
}

HelmBridge *
helm_bridge_new (HelmSshConnection *connection, const HelmPlace *place, const char *option,
                 HelmBridgeReadyFunc on_ready, HelmBridgeEndedFunc on_ended, gpointer user_data)
{
  HelmBridge *self = g_new (HelmBridge, 1);
  g_autofree char *script = write_script (place, option);
  int ends[2];

  *self = (HelmBridge){ place, on_ready, on_ended, user_data, .fd = -1, .line = g_string_new (NULL) };
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    {
      self->source_id = g_idle_add_once (report_no_socket, self);
      return self;
    }
  self->fd = ends[0];
  self->source_id = g_unix_fd_add (self->fd, G_IO_IN, on_readable, self);
  send (self->fd, script, strlen (script), MSG_DONTWAIT); /* a new socket has room for it */
  /* Every kind of login shell understands this much. */
  helm_ssh_connection_run (connection, "exec /bin/sh", ends[1], on_exit_status, self);
  return self;
}

void
helm_bridge_free (HelmBridge *self)
{
  g_clear_handle_id (&self->source_id, g_source_remove);
  if (self->fd >= 0)
    close (self->fd);
  g_string_free (self->line, TRUE);
  g_free (self->chatter);
  g_free (self);
}
