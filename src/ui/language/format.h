/* A printf format, read backwards: it finds the arguments in a text, and puts them into a translation. */
#pragma once

#include <glib.h>

typedef struct HelmFormat HelmFormat;

/* Borrows both strings; @plural may be NULL. @pattern is the form to recognise: @singular or @plural. With
 * @has_cause, a colon and a system error follow, as helm_fail_errno () adds them. */
HelmFormat *helm_format_new (const char *singular, const char *plural, const char *pattern,
                             gboolean has_cause);
void helm_format_free (HelmFormat *self);

/* The number of fixed characters. Of two formats that fit a text, the heavier one made it. */
gsize helm_format_get_weight (const HelmFormat *self);

typedef char *(*HelmNestedFunc) (const char *text, guint depth);

/* NULL unless @text was made from this format, give or take a capital and a full stop. */
char *helm_format_translate (HelmFormat *self, const char *text, HelmNestedFunc translate_nested,
                             guint depth);
