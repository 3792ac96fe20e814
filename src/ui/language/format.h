/* A printf format, read backwards: it finds the arguments in a text, and puts them into a translation. */
#pragma once

#include <glib.h>

typedef struct HelmFormat HelmFormat;

typedef struct
{
  /* The scheduler composes its reasons of many small formats. Each of their arguments is one word, or else
   * another phrase. */
  gboolean composed;
  const char *singular;
  const char *plural; /* or NULL */
} HelmMessageSource;

typedef enum
{
  HELM_TEXT_SENTENCE,    /* may have gained a capital or a full stop */
  HELM_TEXT_PHRASE,      /* a part of a composed sentence */
  HELM_TEXT_SYSTEM_NAME, /* the C library's, for an error or a signal */
} HelmTextKind;

typedef struct HelmReader HelmReader;
struct HelmReader
{
  /* NULL for an unknown text. The result stays the reader's. */
  const char *(*translate) (HelmReader *self, const char *text, HelmTextKind kind);
  guint steps_left; /* formats give up once it is 0 */
};

/* Borrows its arguments. @pattern is the form to recognise: the singular or the plural. With @has_cause, a
 * colon and a system error follow, as helm_fail_errno () adds them. */
HelmFormat *helm_format_new (const HelmMessageSource *source, const char *pattern, gboolean has_cause);

/* The number of fixed characters. Of two formats that fit a text, the heavier one made it. */
gsize helm_format_get_weight (const HelmFormat *self);

/* NULL unless @text was made from this format. */
char *helm_format_translate (const HelmFormat *self, const char *text, HelmTextKind kind, HelmReader *reader);
