/* The command lines of the q commands that submit nothing. One table gives both the parser and -help. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *name;
  const char *argument; /* NULL if there is none, and in [brackets] if it is optional */
  /* Gets the argument, or "" for none; repeats are joined by commas. If this is NULL, the flag and its
   * argument stay among the operands, for commands to which their place matters. */
  const char **value;
  const char *help;
  const char *alias;
} HelmFlag;

/* Returns the operands among @words. @flags ends with one without a name. @operands describes them for -help,
 * and is NULL if none are allowed. Exits on -help and on mistakes. */
GStrv helm_parse_flags (char *const *words, const HelmFlag *flags, const char *operands);

/* Splits each word at commas. Blanks stay, because a job's name may hold them. */
GStrv helm_split_targets (const char *const *words);
/* A floating "as" of the items in @list, or NULL if that is NULL. */
GVariant *helm_pack_list (const char *list);
/* Whether @text is a job's id rather than its name. */
gboolean helm_is_job_id (const char *text);
