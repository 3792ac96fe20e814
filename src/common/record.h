/* Plain structs that are described once and can then be copied, freed, sent and stored.
 *
 * A record travels as a{sv}. Zero fields are left out and unknown keys are ignored, so a field can be added
 * within one protocol version. Empty strings and lists are always NULL after unpacking. */
#pragma once

#include <glib.h>

typedef enum
{
  HELM_FIELD_BOOL,    /* b */
  HELM_FIELD_INT,     /* x */
  HELM_FIELD_DOUBLE,  /* d */
  HELM_FIELD_TEXT,    /* s; made valid UTF-8 when packed */
  HELM_FIELD_STRING,  /* ay; any bytes but NUL */
  HELM_FIELD_TEXTS,   /* as */
  HELM_FIELD_STRINGS, /* aay */
  HELM_FIELD_BLOB,    /* ay; any bytes */
} HelmFieldType;

#define HELM_CTYPE_BOOL gboolean
#define HELM_CTYPE_INT gint64
#define HELM_CTYPE_DOUBLE double
#define HELM_CTYPE_TEXT char *
#define HELM_CTYPE_STRING char *
#define HELM_CTYPE_TEXTS GStrv
#define HELM_CTYPE_STRINGS GStrv
#define HELM_CTYPE_BLOB GBytes *

typedef struct
{
  const char *name;
  HelmFieldType type;
  gsize offset;
} HelmField;

typedef struct
{
  gsize size;
  const HelmField *fields;
  guint n_fields;
} HelmRecordType;

gpointer helm_record_copy (const HelmRecordType *type, gconstpointer record);
/* Frees what the fields hold, for a record that is part of something else. */
void helm_record_clear (const HelmRecordType *type, gpointer record);
void helm_record_free (const HelmRecordType *type, gpointer record);

/* A copy in one block, for what is kept in numbers and never changed: g_free () frees it. Blobs are left out.
 */
gpointer helm_record_freeze (const HelmRecordType *type, gconstpointer record);

/* Floating a{sv} with the fields of @record that differ from @base, or from zero if @base is NULL. */
GVariant *helm_record_pack (const HelmRecordType *type, gconstpointer record, gconstpointer base);

/* Overwrites the fields that @dict names. */
gboolean helm_record_update (const HelmRecordType *type, gpointer record, GVariant *dict, GError **error);
gpointer helm_record_unpack (const HelmRecordType *type, GVariant *dict, GError **error);

#define HELM_FIELD_MEMBER(type, name) HELM_CTYPE_##type name;
#define HELM_FIELD_ENTRY(type, name) { #name, HELM_FIELD_##type, G_STRUCT_OFFSET (Record, name) },

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are type names */

/* Declares the struct with prefix_type, _new, _copy, _free, _pack and _unpack, and g_autoptr support. */
#define HELM_DECLARE_RECORD(Name, prefix, FIELDS)                                                            \
  typedef struct                                                                                             \
  {                                                                                                          \
    FIELDS (HELM_FIELD_MEMBER)                                                                               \
  } Name;                                                                                                    \
  const HelmRecordType *prefix##_type (void);                                                                \
  static inline Name *prefix##_new (void) { return g_new0 (Name, 1); }                                       \
  static inline Name *prefix##_copy (const Name *self) { return helm_record_copy (prefix##_type (), self); } \
  static inline void prefix##_free (Name *self) { helm_record_free (prefix##_type (), self); }               \
  static inline GVariant *prefix##_pack (const Name *self)                                                   \
  {                                                                                                          \
    return helm_record_pack (prefix##_type (), self, NULL);                                                  \
  }                                                                                                          \
  static inline Name *prefix##_unpack (GVariant *dict, GError **error)                                       \
  {                                                                                                          \
    return helm_record_unpack (prefix##_type (), dict, error);                                               \
  }                                                                                                          \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC (Name, prefix##_free)

#define HELM_DEFINE_RECORD(Name, prefix, FIELDS)                                         \
  const HelmRecordType *prefix##_type (void)                                             \
  {                                                                                      \
    typedef Name Record;                                                                 \
    static const HelmField fields[] = { FIELDS (HELM_FIELD_ENTRY) };                     \
    static const HelmRecordType type = { sizeof (Name), fields, G_N_ELEMENTS (fields) }; \
    return &type;                                                                        \
  }

/* NOLINTEND(bugprone-macro-parentheses) */

/* A floating a{sv} from pairs of a key and a floating or borrowed GVariant; NULL values are left out. */
GVariant *helm_dict_new (const char *first_key, ...) G_GNUC_NULL_TERMINATED;

/* Floating values for helm_dict_new (); NULL gives NULL. */
GVariant *helm_variant_new_text (const char *text);
GVariant *helm_variant_new_texts (const char *const *texts);
GVariant *helm_variant_new_string (const char *bytes);

/* A missing key, or one of another type, reads as 0 or NULL. Strings belong to @dict. */
gboolean helm_dict_get_bool (GVariant *dict, const char *key);
gint64 helm_dict_get_int (GVariant *dict, const char *key);
const char *helm_dict_get_text (GVariant *dict, const char *key);
const char *helm_dict_get_string (GVariant *dict, const char *key);
GStrv helm_dict_dup_texts (GVariant *dict, const char *key);

/* Unpacks the record under @key. */
gpointer helm_dict_dup_record (GVariant *dict, const char *key, const HelmRecordType *type, GError **error);
