#include "config.h"

#include "cli/output.h"
#include "common/text.h"

#include <math.h>
#include <stdio_ext.h>
#include <time.h>

#define MAX_XML_DEPTH 12
#define SCHEMA_BASE "http://arc.liv.ac.uk/repos/darcs/sge/source/dist/util/resources/schemas/"

static struct
{
  const char *open[MAX_XML_DEPTH];
  int depth;
  gboolean qhost_style;
} xml;

/* Steps over one character. Bytes that are no UTF-8 read as "?". */
static gunichar
next_character (const char **cursor)
{
  gunichar c = (guchar) * *cursor < 0x80 ? (guchar) * *cursor : g_utf8_get_char_validated (*cursor, -1);
  gboolean valid = c <= 0x10ffff;

  *cursor = valid ? g_utf8_next_char (*cursor) : *cursor + 1;
  return valid ? c : '?';
}

static void
put_character (gunichar c)
{
  char bytes[6];

  if (c < 0x80)
    putchar_unlocked ((int) c);
  else
    fwrite_unlocked (bytes, 1, g_unichar_to_utf8 (c, bytes), stdout);
}

static void
put_repeated (char character, gssize count)
{
  char run[32];

  memset (run, character, sizeof run);
  for (; count > 0; count -= sizeof run)
    fwrite_unlocked (run, 1, MIN ((gsize) count, sizeof run), stdout);
}

void
helm_prepare_long_output (void)
{
  static char buffer[1 << 16];

  setvbuf (stdout, buffer, _IOFBF, sizeof buffer);
  __fsetlocking (stdout, FSETLOCKING_BYCALLER);
}

void
helm_print_digits (guint64 number, int width, char fill, char after)
{
  char text[32];
  char *end = text + sizeof text;
  char *start = end;

  *--start = after;
  do
    *--start = (char) ('0' + number % 10);
  while (number /= 10);
  while (end - start <= width && start > text)
    *--start = fill;
  fwrite_unlocked (start, 1, end - start, stdout);
}

void
helm_print_cell (const char *text, int width)
{
  for (; width > 0 && *text > ' ' && *text <= '~'; width--)
    putchar_unlocked (*text++);
  while (*text)
    {
      gunichar c = next_character (&text);
      int cells = 1;

      if (c <= ' ' || c > '~')
        {
          if (g_unichar_isspace (c))
            c = '_';
          else if (!g_unichar_isprint (c))
            c = '?';
          cells = g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
        }
      if (cells > width)
        break;
      put_character (c);
      width -= cells;
    }
  put_repeated (' ', width + 1);
}

static void G_GNUC_PRINTF (3, 0) print_safely (int width, const char *label, const char *format, va_list args)
{
  g_autofree char *text = g_strdup_vprintf (format, args);

  helm_print_text_field (width, label, text);
}

void
helm_print_field (int width, const char *label, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_safely (width, label, format, args);
  va_end (args);
}

void
helm_print_text_field (int width, const char *label, const char *text)
{
  g_autofree char *safe = helm_printable (text);

  fputs (label, stdout);
  put_repeated (' ', width - (gssize) strlen (label));
  puts (safe);
}

void
helm_print_line (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_safely (0, "", format, args);
  va_end (args);
}

void
helm_print_rule (char character, gsize length)
{
  put_repeated (character, (gssize) length);
  putchar_unlocked ('\n');
}

/* Neighbours in a long list were mostly submitted in the same second. */
const char *
helm_show_time (gint64 time_ms, const char *form)
{
  static struct
  {
    time_t time;
    const char *form;
    char text[64];
  } last;
  time_t time = time_ms / 1000;
  struct tm parts = { 0 };

  if (time != last.time || form != last.form)
    {
      last.time = time;
      last.form = form;
      localtime_r (&time, &parts);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
      strftime (last.text, sizeof last.text, form, &parts);
#pragma GCC diagnostic pop
    }
  return last.text;
}

char *
helm_show_bytes (double bytes, int decimals)
{
  static const char *const units[] = { "", "K", "M", "G", "T" };
  gsize unit = 0;

  if (!isfinite (bytes))
    return g_strdup ("infinity");
  for (; fabs (bytes) >= 1024 && unit + 1 < G_N_ELEMENTS (units); unit++)
    bytes /= 1024;
  return g_strdup_printf ("%.*f%s", decimals, bytes, units[unit]);
}

/* XML has no way at all to write most control characters. */
static void
put_escaped (const char *text, char quote)
{
  while (*text)
    {
      gunichar c = next_character (&text);

      if (c == '&' || c == '<' || c == '>')
        printf ("&%s;", c == '&' ? "amp" : c == '<' ? "lt" : "gt");
      else if (c == (guchar) quote || c == '\t' || c == '\n' || c == '\r')
        printf ("&#%u;", c);
      else
        put_character (g_unichar_iscntrl (c) || c == 0xfffe || c == 0xffff ? '?' : c);
    }
}

static void
put_indent (gboolean is_leaf)
{
  int qhost_indent = is_leaf ? 3 : MIN (xml.depth, 1);

  put_repeated (' ', xml.qhost_style ? qhost_indent : 2 * xml.depth);
}

static void
put_start_tag (const char *tag, va_list attributes)
{
  char quote = xml.qhost_style ? '\'' : '"';

  putchar_unlocked ('<');
  fputs_unlocked (tag, stdout);
  for (const char *name; (name = va_arg (attributes, const char *));)
    {
      printf (" %s=%c", name, quote);
      put_escaped (va_arg (attributes, const char *), quote);
      putchar_unlocked (quote);
    }
  putchar_unlocked ('>');
}

static void
put_end_tag (const char *tag)
{
  fputs_unlocked ("</", stdout);
  fputs_unlocked (tag, stdout);
  fputs_unlocked (">\n", stdout);
}

void
helm_xml_use_qhost_style (void)
{
  xml.qhost_style = TRUE;
}

void
helm_xml_begin (const char *root, const char *schema)
{
  printf ("<?xml version='1.0'?>\n<%s ", root);
  if (schema)
    printf ("%sxmlns:xsd=\"" SCHEMA_BASE "%s.xsd\"", xml.qhost_style ? "" : " ", schema);
  puts (">");
  xml.open[xml.depth++] = root;
}

void
helm_xml_open (const char *tag, ...)
{
  va_list attributes;

  g_assert (xml.depth < MAX_XML_DEPTH);
  put_indent (FALSE);
  va_start (attributes, tag);
  put_start_tag (tag, attributes);
  va_end (attributes);
  putchar_unlocked ('\n');
  xml.open[xml.depth++] = tag;
}

void
helm_xml_leaf (const char *tag, const char *text, ...)
{
  va_list attributes;

  put_indent (TRUE);
  va_start (attributes, text);
  put_start_tag (tag, attributes);
  va_end (attributes);
  put_escaped (helm_or_empty (text), '\0');
  put_end_tag (tag);
}

void
helm_xml_close (void)
{
  xml.depth--;
  put_indent (FALSE);
  put_end_tag (xml.open[xml.depth]);
}

void
helm_xml_text (const char *tag, const char *text)
{
  helm_xml_leaf (tag, text, NULL);
}

void
helm_xml_int (const char *tag, gint64 number)
{
  char text[32];

  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, number);
  helm_xml_text (tag, text);
}

void
helm_xml_double (const char *tag, double number)
{
  char text[64];

  g_snprintf (text, sizeof text, "%.5f", number);
  helm_xml_text (tag, text);
}
