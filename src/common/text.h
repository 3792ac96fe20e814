/* Lists and NAME=VALUE pairs as people write them. */
#pragma once

#include <glib.h>

static inline const char *
helm_or_empty (const char *string)
{
  return string ? string : "";
}

static inline gboolean
helm_is_empty (const char *string)
{
  return !string || !*string;
}

/* A GHRFunc that picks the keys which are also in the hash table @set. */
static inline gboolean
helm_key_is_in (gpointer key, gpointer value, gpointer set)
{
  return g_hash_table_contains (set, key);
}

/* A read-only view in which NULL is the empty list. */
const char *const *helm_strv (char *const *strv);

/* Splits at commas and blanks, leaving [brackets] whole. NULL and "NONE" give the empty list. */
GStrv helm_split_list (const char *text);

/* The value of the last NAME=VALUE in @pairs, or NULL. */
const char *helm_pairs_get (char *const *pairs, const char *name);

/* Sets *@name to a copy of what precedes "=", and returns what follows, or NULL without "=". */
const char *helm_pair_split (const char *pair, char **name);

/* A job's name may itself hold "[" or "*", so it also matches as it stands. */
gboolean helm_name_matches (const char *pattern, const char *name);

/* Orders node2 before node10. */
int helm_compare_names (const char *a, const char *b);

/* How many bytes at the start of @text are printable ASCII, and so safe and one column wide. */
gsize helm_count_plain (const char *text);

/* A copy that is safe on a terminal: valid UTF-8, with "?" for each control character. */
char *helm_printable (const char *bytes);
