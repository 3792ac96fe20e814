#include "config.h"

#include "ui/language/format.h"
#include "ui/language/sentences.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <signal.h>

#define MAX_TEXT_BYTES 4096
#define MAX_DEPTH 12
#define MAX_REMEMBERED 2000

static const struct
{
  const char *singular;
  const char *plural;
} messages[] = {
#include "ui/language/master-formats.inc"
  { NULL },
};

/* All under the lock. */
G_LOCK_DEFINE_STATIC (catalog);
static GPtrArray *formats;       /* HelmFormat, heaviest first */
static GHashTable *system_texts; /* the C library's names for errors and signals */
static GHashTable *remembered;   /* a long list repeats a few sentences */

gboolean
helm_sentences_are_translated (void)
{
  return *dgettext (GETTEXT_PACKAGE, "") != '\0'; /* the catalog's header */
}

static int
compare_formats (gconstpointer a, gconstpointer b)
{
  gsize first = helm_format_get_weight (*(HelmFormat *const *) a);
  gsize second = helm_format_get_weight (*(HelmFormat *const *) b);

  return (first < second) - (first > second);
}

static void
load_formats (void)
{
  formats = g_ptr_array_new ();
  for (gsize i = 0; messages[i].singular; i++)
    {
      const char *singular = messages[i].singular, *plural = messages[i].plural;

      g_ptr_array_add (formats, helm_format_new (singular, plural, singular, FALSE));
      if (plural)
        g_ptr_array_add (formats, helm_format_new (singular, plural, plural, FALSE));
      if (g_str_has_prefix (singular, "Cannot "))
        g_ptr_array_add (formats, helm_format_new (singular, plural, singular, TRUE));
    }
  g_ptr_array_sort (formats, compare_formats);
}

static void
load_system_texts (void)
{
  locale_t english = newlocale (LC_ALL_MASK, "C", NULL);
  locale_t own = uselocale (english);

  system_texts = g_hash_table_new (g_str_hash, g_str_equal);
  for (int number = 1; number <= EHWPOISON; number++)
    g_hash_table_add (system_texts, (gpointer) g_intern_string (strerror_l (number, english)));
  for (int number = 1; number <= SIGSYS; number++)
    g_hash_table_add (system_texts, (gpointer) g_intern_string (strsignal (number)));
  uselocale (own);
  freelocale (english);
  bind_textdomain_codeset ("libc", "UTF-8");
}

static char *translate (const char *text, guint depth);

static char *
translate_system_text (const char *text)
{
  gboolean has_stop = g_str_has_suffix (text, ".");
  g_autofree char *bare = g_strndup (text, strlen (text) - has_stop);

  if (!g_hash_table_contains (system_texts, bare))
    return NULL;
  return g_strconcat (dgettext ("libc", bare), has_stop ? C_ ("end of a sentence", ".") : NULL, NULL);
}

static char *
translate_whole (const char *text, guint depth)
{
  char *translated = translate_system_text (text);

  for (guint i = 0; !translated && i < formats->len; i++)
    translated = helm_format_translate (formats->pdata[i], text, translate, depth);
  return translated;
}

/* For sentences or phrases in a row. It stops at the first that is unknown. */
static char *
translate_series (const char *text, guint depth)
{
  for (const char *at = text; (at = strpbrk (at, ".,;")); at++)
    {
      gboolean is_stop = *at == '.';
      g_autofree char *first = at[1] == ' ' ? g_strndup (text, at - text + is_stop) : NULL;
      g_autofree char *head = first ? translate_whole (first, depth) : NULL;
      g_autofree char *tail = head ? translate (at + 2, depth + 1) : NULL;

      if (head)
        return g_strconcat (head, is_stop ? " " : C_ ("between phrases", ", "), tail, NULL);
    }
  return NULL;
}

static char *
translate (const char *text, guint depth)
{
  char *translated;

  if (depth < MAX_DEPTH &&
      ((translated = translate_whole (text, depth)) || (translated = translate_series (text, depth))))
    return translated;
  return g_strdup (text);
}

char *
helm_translate_sentence (const char *text)
{
  char *translated;

  if (!*text || !helm_sentences_are_translated () || strlen (text) > MAX_TEXT_BYTES ||
      !g_utf8_validate (text, -1, NULL))
    return g_strdup (text);

  G_LOCK (catalog);
  if (!formats)
    {
      load_formats ();
      load_system_texts ();
      remembered = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
    }
  if (g_hash_table_size (remembered) >= MAX_REMEMBERED)
    g_hash_table_remove_all (remembered);
  if (!g_hash_table_contains (remembered, text))
    g_hash_table_insert (remembered, g_strdup (text), translate (text, 0));
  translated = g_strdup (g_hash_table_lookup (remembered, text));
  G_UNLOCK (catalog);
  return translated;
}
