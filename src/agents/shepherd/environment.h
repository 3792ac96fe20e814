/* A job's environment, built in three layers: the login's, what the user sent, and the job's own. */
#pragma once

#include <glib.h>

typedef struct HelmEnvironment HelmEnvironment;

HelmEnvironment *helm_environment_new (char *const *login);
void helm_environment_free (HelmEnvironment *self);

/* Adds what -V and -v sent, less whatever the sender had from being in a job itself. @origin has the SGE_O_
 * variables, which tell the sender's own HOME and USER from ones that are meant for the job. */
void helm_environment_add_sent (HelmEnvironment *self, char *const *sent, char *const *origin);

const char *helm_environment_get (const HelmEnvironment *self, const char *name);
/* NULL unsets. */
void helm_environment_set (HelmEnvironment *self, const char *name, const char *value);
void helm_environment_set_number (HelmEnvironment *self, const char *name, gint64 value);
void helm_environment_set_pairs (HelmEnvironment *self, char *const *pairs);
/* For variables that users set too: these are noted, so that a later -V passes on the user's but not ours. */
void helm_environment_set_noted (HelmEnvironment *self, char *const *pairs);
void helm_environment_prepend_path (HelmEnvironment *self, const char *folder);

/* NAME=VALUE strings that last until the next change. Free only the array. */
char **helm_environment_list (const HelmEnvironment *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmEnvironment, helm_environment_free)
