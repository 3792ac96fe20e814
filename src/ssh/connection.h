/* One SSH connection, made with the user's ssh config, keys and ssh-agent, that runs any number of commands.
 *
 * libssh works in a thread of the connection's own. The calls below are for the main thread and never block;
 * callbacks come from the default main context, and never from within a call. A connection whose other end
 * falls silent closes within five seconds. */
#pragma once

#include <glib.h>

/* A command that every kind of login shell understands. A script for sh can follow on the standard input. */
#define HELM_SSH_RUN_SH "exec /bin/sh"

typedef struct HelmSshConnection HelmSshConnection;

typedef struct
{
  const char *address;    /* [USER@]HOST */
  const char *config;     /* as for "ssh -F", or NULL */
  const char *auth_sock;  /* the ssh-agent's socket, or NULL for $SSH_AUTH_SOCK */
  const char *key_file;   /* a key to try before the user's own, if the file exists; or NULL */
  gboolean key_file_only; /* try nothing else */
} HelmSshOptions;

typedef enum
{
  HELM_SSH_CONNECTING,
  HELM_SSH_LOGGING_IN,
  HELM_SSH_READY,
} HelmSshStage;

typedef enum
{
  HELM_SSH_ASK_HOST_KEY,   /* about a key's type and fingerprint */
  HELM_SSH_ASK_PASSPHRASE, /* about a key file */
  HELM_SSH_ASK_PASSWORD,   /* about an account */
} HelmSshQuestion;

/* Any of these may free the connection. */
typedef struct
{
  void (*progress) (HelmSshStage stage, gpointer user_data);
  /* To be met with helm_ssh_connection_answer (). If this is NULL, the login fails saying what it needs. */
  void (*question) (HelmSshQuestion question, const char *subject, gpointer user_data);
  /* The last call. The code is HELM_ERROR_UNREACHABLE where trying again may help. */
  void (*closed) (const GError *error, gpointer user_data);
} HelmSshCallbacks;

/* @status is the exit status, or -1 without one. @errors is the end of the standard error. */
typedef void (*HelmSshExitFunc) (int status, const char *errors, gpointer user_data);

HelmSshConnection *helm_ssh_connection_new (const HelmSshOptions *options, const HelmSshCallbacks *callbacks,
                                            gpointer user_data);
/* NULL declines. Any other @answer accepts a host key, or is the secret. */
void helm_ssh_connection_answer (HelmSshConnection *self, const char *answer);

/* Gives @line to the account's login shell, as soon as the connection is ready. The stream socket @fd is
 * taken over as its standard input and output, and is closed before @on_exit or "closed" tells of the end.
 * Returns a number above 0 for the command. */
guint helm_ssh_connection_run (HelmSshConnection *self, const char *line, int fd, HelmSshExitFunc on_exit,
                               gpointer user_data);
/* Does without the command's @on_exit, if that is still to come. */
void helm_ssh_connection_forget (HelmSshConnection *self, guint command);

/* Closes at any stage, without waiting and without further callbacks. */
void helm_ssh_connection_free (HelmSshConnection *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSshConnection, helm_ssh_connection_free)
