/* As much of an XML document as Grid Engine's lists need. GMarkup parses it: libxml2 would bring ICU and the
 * C++ library into every master's memory. */
#pragma once

#include <glib.h>

typedef struct HelmXmlNode HelmXmlNode;
struct HelmXmlNode
{
  const char *tag;
  const char *name; /* the attribute; this and the next are empty if there is none */
  const char *text;
  HelmXmlNode *children;
  HelmXmlNode *next;
};

typedef struct HelmXml HelmXml;

/* NULL unless @text is well-formed. */
HelmXml *helm_xml_parse (const char *text);
void helm_xml_free (HelmXml *self);
/* NULL for NULL. */
const HelmXmlNode *helm_xml_get_root (const HelmXml *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmXml, helm_xml_free)
