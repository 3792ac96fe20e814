/* Columns and XML on standard output that no name can break. */
#pragma once

#include <glib.h>
#include <stdio.h>

#define HELM_TIME_COLUMN "%m/%d/%Y %H:%M:%S"
#define HELM_TIME_LONG "%a %b %e %H:%M:%S %Y"
#define HELM_TIME_XML "%Y-%m-%dT%H:%M:%S"

#define HELM_RECORD_RULE "==============================================================\n"

/* Makes standard output quick for a long list. Call it before anything is printed, and print from one thread.
 */
void helm_prepare_long_output (void);

/* Prints @number, filled on the left to @width, and then @after; printf would be most of a long list's time.
 */
void helm_print_digits (guint64 number, int width, char fill, char after);
/* Prints @text cut or padded to @width terminal cells, and then a blank. White space becomes "_", so that the
 * cell stays one field for programs that split lines. */
void helm_print_cell (const char *text, int width);
/* Prints a line of @label, padded to @width, and a value in which control characters become "?". */
void helm_print_field (int width, const char *label, const char *format, ...) G_GNUC_PRINTF (3, 4);
void helm_print_text_field (int width, const char *label, const char *text);
/* Prints a line in which control characters become "?". */
void helm_print_line (const char *format, ...) G_GNUC_PRINTF (1, 2);
void helm_print_rule (char character, gsize length);

/* Local time in one of the HELM_TIME_ forms. The result lasts until the next call. */
const char *helm_show_time (gint64 time_ms, const char *form);
/* As in "1.500G", with @decimals places. */
char *helm_show_bytes (double bytes, int decimals);

/* Prints the declaration and opens the root element, which names one of Grid Engine's schemas. */
void helm_xml_begin (const char *root, const char *schema);
/* The variable arguments are pairs of an attribute's name and value, and then NULL. */
void helm_xml_open (const char *tag, ...) G_GNUC_NULL_TERMINATED;
void helm_xml_leaf (const char *tag, const char *text, ...) G_GNUC_NULL_TERMINATED;
void helm_xml_close (void);
void helm_xml_text (const char *tag, const char *text);
void helm_xml_int (const char *tag, gint64 number);
void helm_xml_double (const char *tag, double number);
/* Switches to the layout of qhost -xml: single quotes, and other indents. */
void helm_xml_use_qhost_style (void);
