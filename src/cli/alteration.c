#include "config.h"

#include "cli/alteration.h"
#include "cli/control.h"

#include <stdio.h>

HelmAlteration *
helm_alteration_new (char **words, HelmAudience audience)
{
  HelmAlteration *self = g_new0 (HelmAlteration, 1);
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) operands = NULL;
  const char *const *cursor = helm_strv (words);
  const char *tasks;

  self->options = helm_option_list_new (audience, folder);
  self->wishes = g_new0 (HelmSubmission, 1);
  self->wishes->spec = helm_job_spec_new ();
  while (helm_option_list_read_words (self->options, &cursor, &error) && *cursor &&
         !g_str_equal (*cursor, "--"))
    g_strv_builder_add (builder, *cursor++);
  if (error || !helm_option_list_apply (self->options, self->wishes, &error))
    helm_cli_fail (error);
  if (helm_option_list_get (self->options, "-help"))
    {
      g_autofree char *help = helm_options_help (audience);

      fputs (help, stdout);
      helm_cli_exit (EXIT_SUCCESS);
    }

  if ((tasks = helm_option_list_get (self->options, "-t")))
    g_strv_builder_add_many (builder, "-t", tasks, NULL);
  operands = g_strv_builder_end (builder);
  self->targets = helm_read_job_targets (operands);
  self->users = helm_option_list_get (self->options, "-u");
  self->args = *cursor ? (char **) cursor + 1 : NULL;
  helm_require_jobs (self->targets, self->users);
  return self;
}

void
helm_alteration_free (HelmAlteration *self)
{
  helm_option_list_free (self->options);
  helm_submission_free (self->wishes);
  g_strfreev (self->targets);
  g_free (self);
}
