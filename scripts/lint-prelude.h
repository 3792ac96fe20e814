/* Put before each file for clang-tidy. GIO's and GTK's headers define thousands of inline functions
 * for g_autoptr, and checking those again for every file would take most of the time. Declarations do as
 * well. */
#pragma once

#if __has_include(<glib.h>)
#include <glib.h>
#endif

#undef _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS
#define _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS(Type, Parent, cleanup) \
  typedef Type *Type##_autoptr;                                   \
  typedef GList *Type##_listautoptr;                              \
  void glib_autoptr_cleanup_##Type (Type **pointer);              \
  void glib_listautoptr_cleanup_##Type (GList **list);
