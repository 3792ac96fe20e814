/* Unpacks recorded files of /proc, /sys and /etc into a temporary folder. */
#pragma once

#include "agents/files.h"

/* Adds the files of recorded/NAME.txt, in which each begins with a line "== PATH". */
static inline void
recording_add (const char *root, const char *name)
{
  g_autofree char *file = g_strconcat (name, ".txt", NULL);
  g_autofree char *source = g_test_build_filename (G_TEST_DIST, "recorded", file, NULL);
  g_autofree char *text = NULL;
  g_auto (GStrv) parts = NULL;

  g_assert_true (g_file_get_contents (source, &text, NULL, NULL));
  parts = g_strsplit (text, "== ", -1);
  for (char **part = parts + 1; *part; part++)
    {
      char *content = *part;
      g_autofree char *path = g_build_filename (root, strsep (&content, "\n"), NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      g_assert_cmpint (g_mkdir_with_parents (folder, 0700), ==, 0);
      g_assert_true (g_file_set_contents_full (path, content, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
    }
}

typedef char Recording;

static inline Recording *
recording_new (const char *name)
{
  char *root = g_dir_make_tmp ("recording-XXXXXX", NULL);

  recording_add (root, name);
  return root;
}

static inline void
recording_free (Recording *root)
{
  helm_remove_tree (root);
  g_free (root);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recording, recording_free)

static inline void
assert_words (char *const *words, const char *expected)
{
  g_autofree char *joined = words ? g_strjoinv ("|", (char **) words) : NULL;

  g_assert_cmpstr (joined, ==, expected);
}
