/* Random input for property tests, drawn from the test's seed. */
#pragma once

#include <glib.h>

/* From 0 to @max, inclusive. */
static inline int
random_up_to (int max)
{
  return g_test_rand_int_range (0, max + 1);
}

static inline char *
random_text (const char *alphabet, int max_length)
{
  int length = random_up_to (max_length);
  char *text = g_malloc0 (length + 1);

  for (int i = 0; i < length; i++)
    text[i] = alphabet[random_up_to ((int) strlen (alphabet) - 1)];
  return text;
}

static inline GBytes *
random_bytes (gsize length)
{
  guint8 *bytes = g_malloc (length);

  for (gsize i = 0; i < length; i++)
    bytes[i] = random_up_to (255);
  return g_bytes_new_take (bytes, length);
}
