/* Has an account accept a key, as ssh-copy-id does, and proves with a second login that it works. */
#pragma once

#include "ssh/connection.h"

typedef struct HelmSshKeyInstaller HelmSshKeyInstaller;

/* Called once, from the main loop. It may free the installer. */
typedef void (*HelmSshInstalledFunc) (const GError *error, gpointer user_data);

/* Installs the key in @options, which is made if there is none, through @connection. Both that and the
 * strings in
 * @options must outlast the installer. @comment is one word, which marks the key in authorized_keys. */
HelmSshKeyInstaller *helm_ssh_key_installer_new (HelmSshConnection *connection, const HelmSshOptions *options,
                                                 const char *comment, HelmSshInstalledFunc on_done,
                                                 gpointer user_data);
/* At any stage, without a callback. */
void helm_ssh_key_installer_free (HelmSshKeyInstaller *self);
