/* The master and the agents speak English, and much of what they say is stored. The console finds the format
 * that a sentence was made from, and makes it again from that format's translation.
 *
 * Arguments are copied as they are, since they may be the user's own text. Only those that nesting.c lists as
 * sentences are translated in turn. */
#pragma once

#include <glib.h>

/* Whether the user's language has a catalog. Without one, nothing is changed. */
gboolean helm_sentences_are_translated (void);

/* A copy of @text in the user's language, as far as it is known. May be called from any thread. */
char *helm_translate_sentence (const char *text);
