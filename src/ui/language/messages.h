/* Translates the sentences in what the master sends, so that the rest of the console need not. */
#pragma once

#include <glib.h>

/* A new reference to @body, an a{sv}, or to a copy with its sentences translated. */
GVariant *helm_translate_body (GVariant *body);
/* NULL gives NULL. */
GError *helm_translate_error (const GError *error);
