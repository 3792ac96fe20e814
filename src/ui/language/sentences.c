#include "config.h"

#include "ui/language/format.h"
#include "ui/language/sentences.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <netdb.h>
#include <signal.h>

#define MAX_TEXT_BYTES 4096
#define MAX_DEPTH 64
#define MAX_STEPS 20000
#define MAX_REMEMBERED 2000

typedef struct
{
  HelmReader reader;
  GHashTable *pieces;
  guint depth;
} Reading;

static const HelmMessageSource messages[] = {
#include "ui/language/master-formats.inc"
  { 0 },
};

/* All under the lock. */
G_LOCK_DEFINE_STATIC (catalog);
static GPtrArray *formats;       /* HelmFormat, heaviest first */
static GHashTable *system_texts; /* the C library's names for errors and signals */
static GHashTable *remembered;   /* a long list repeats a few sentences */

gboolean
helm_sentences_are_translated (void)
{
  const char *header_id = "";

  return *dgettext (GETTEXT_PACKAGE, header_id) != '\0';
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
  for (const HelmMessageSource *source = messages; source->singular; source++)
    {
      g_ptr_array_add (formats, helm_format_new (source, source->singular, FALSE));
      if (source->plural)
        g_ptr_array_add (formats, helm_format_new (source, source->plural, FALSE));
      if (g_str_has_prefix (source->singular, "Cannot ") && !g_str_has_suffix (source->singular, ": %s"))
        g_ptr_array_add (formats, helm_format_new (source, source->singular, TRUE));
    }
  g_ptr_array_sort (formats, compare_formats);
}

static void
load_system_texts (void)
{
  locale_t english = newlocale (LC_ALL_MASK, "C", NULL);
  locale_t own = uselocale (english);

  system_texts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (int number = 1; number <= EHWPOISON; number++)
    g_hash_table_add (system_texts, g_strdup (strerror_l (number, english)));
  for (int number = 1; number <= SIGSYS; number++)
    g_hash_table_add (system_texts, g_strdup (strsignal (number)));
  for (int code = EAI_OVERFLOW; code < 0; code++)
    g_hash_table_add (system_texts, g_strdup (gai_strerror (code)));
  uselocale (own);
  freelocale (english);
  bind_textdomain_codeset ("libc", "UTF-8");
}

static const char *translate (HelmReader *reader, const char *text, HelmTextKind kind);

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
translate_whole (HelmReader *reader, const char *text, HelmTextKind kind)
{
  char *translated = kind == HELM_TEXT_PHRASE ? NULL : translate_system_text (text);

  for (guint i = 0; !translated && kind != HELM_TEXT_SYSTEM_NAME && i < formats->len; i++)
    translated = helm_format_translate (formats->pdata[i], text, kind, reader);
  return translated;
}

/* NOLINTBEGIN(misc-no-recursion): sentences nest, up to MAX_DEPTH */

/* For sentences or items in a row. From the first that is unknown on, they stay as they are. */
static char *
translate_series (HelmReader *reader, const char *text)
{
  for (const char *at = text; (at = strpbrk (at, ".,")); at++)
    {
      gboolean is_stop = *at == '.';
      g_autofree char *first = at[1] == ' ' ? g_strndup (text, at - text + is_stop) : NULL;
      g_autofree char *head = first ? translate_whole (reader, first, HELM_TEXT_SENTENCE) : NULL;
      const char *tail = head ? translate (reader, at + 2, HELM_TEXT_SENTENCE) : NULL;

      if (head)
        return g_strconcat (head, is_stop ? " " : ", ", tail ? tail : at + 2, NULL);
    }
  return NULL;
}

/* Each piece of a sentence is worked out once, however many ways of cutting it up lead there. */
static const char *
translate (HelmReader *reader, const char *text, HelmTextKind kind)
{
  Reading *self = (Reading *) reader;
  g_autofree char *key = g_strdup_printf ("%d%s", kind, text);
  char *translated = NULL;

  if (g_hash_table_lookup_extended (self->pieces, key, NULL, (gpointer *) &translated) ||
      self->depth == MAX_DEPTH || reader->steps_left == 0)
    return translated;
  self->depth++;
  translated = translate_whole (reader, text, kind);
  if (!translated && kind == HELM_TEXT_SENTENCE)
    translated = translate_series (reader, text);
  self->depth--;
  g_hash_table_insert (self->pieces, g_steal_pointer (&key), translated);
  return translated;
}

/* NOLINTEND(misc-no-recursion) */

static char *
read_sentence (const char *text)
{
  g_autoptr (GHashTable) pieces = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  Reading reading = { { translate, MAX_STEPS }, pieces };
  const char *translated = translate (&reading.reader, text, HELM_TEXT_SENTENCE);

  return g_strdup (translated ? translated : text);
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
    g_hash_table_insert (remembered, g_strdup (text), read_sentence (text));
  translated = g_strdup (g_hash_table_lookup (remembered, text));
  G_UNLOCK (catalog);
  return translated;
}
