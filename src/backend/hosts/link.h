/* One try at a byte stream to a host's agent: log in, put the agent there if need be, and run its bridge.
 * Nothing here blocks the main loop, and callbacks come from it, never from within a call below. */
#pragma once

#include <glib.h>

typedef struct HelmLink HelmLink;

/* Copied by helm_link_new (). */
typedef struct
{
  const char *grid_id;       /* hexadecimal; names the agent's folder */
  const char *address;       /* [USER@]HOST, or NULL for this computer, without SSH */
  const char *ssh_config;    /* or NULL */
  const char *ssh_auth_sock; /* or NULL for the master's own */
  const char *key_file;      /* the grid's own key, which is tried first once it exists */
  gboolean shared;           /* the host has a root-owned agent, and only that key is tried */
} HelmLinkOptions;

typedef enum
{
  HELM_QUESTION_HOST_KEY,
  HELM_QUESTION_PASSPHRASE,
  HELM_QUESTION_PASSWORD,
} HelmQuestionKind;

/* Any of these may free the link. */
typedef struct
{
  /* @stage is "connecting", "login", "upload" or "starting"; @fraction is of the whole. */
  void (*progress) (const char *stage, double fraction, gpointer user_data);
  /* @subject is the key's type and fingerprint, the key file, or the account. To be met with
   * helm_link_answer (). If this is NULL nobody can be asked, and the link fails saying what it needs. */
  void (*question) (HelmQuestionKind kind, const char *subject, gpointer user_data);
  /* The callee owns the stream socket @fd. Its first byte is the agent's first. */
  void (*opened) (int fd, gpointer user_data);
  /* The last call, before or after "opened". The message is one sentence for people. After "opened" it comes
   * whenever the stream ends, once the other end of @fd is closed; bytes may still wait in @fd. */
  void (*closed) (const GError *error, gpointer user_data);
  /* The outcome of helm_link_install_key (), unless the link closes first. */
  void (*key_installed) (const GError *error, gpointer user_data);
} HelmLinkCallbacks;

HelmLink *helm_link_new (const HelmLinkOptions *options, const HelmLinkCallbacks *callbacks,
                         gpointer user_data);
/* NULL declines. Any other @answer accepts a host key, or is the secret. */
void helm_link_answer (HelmLink *self, const char *answer);
/* Whether the login took a password or a passphrase, with no key installed since. */
gboolean helm_link_is_attended (const HelmLink *self);
/* For an open link over SSH: has the account accept the grid's key, unless that is already under way. */
void helm_link_install_key (HelmLink *self);
/* Ends the link at any stage, without waiting and without further callbacks. */
void helm_link_free (HelmLink *self);
