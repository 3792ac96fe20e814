/* The named things that hosts have and jobs ask for: the built-in ones, and the catalog's. */
#pragma once

#include "common/catalog.h"

/* The built-in resources that code names. Each comes after those that it is derived from. */
typedef enum
{
  SCHED_SLOTS,
  SCHED_GPU,
  SCHED_ARCH,
  SCHED_HOSTNAME,
  SCHED_QNAME,
  SCHED_CALENDAR,
  SCHED_ALLOW_JOINED,
  SCHED_SEQ_NO,
  SCHED_H_RT,
  SCHED_SPEED,
  SCHED_SLOWNESS,
  SCHED_CPU,
  SCHED_IO,
  SCHED_MEM,
  SCHED_NUM_PROC,
  SCHED_LOAD_SHORT,
  SCHED_LOAD_AVG,
  SCHED_LOAD_LONG,
  SCHED_MEM_TOTAL,
  SCHED_MEM_USED,
  SCHED_MEM_FREE,
  SCHED_SWAP_TOTAL,
  SCHED_SWAP_USED,
  SCHED_SWAP_FREE,
} SchedBuiltinId;

#define SCHED_N_BUILTINS 61

typedef enum
{
  SCHED_FROM_NOWHERE,
  SCHED_FROM_SAMPLE, /* a is an offset in HelmSample */
  SCHED_FROM_FACTS,  /* a is the offset of a whole number in HelmHostFacts */
  SCHED_FROM_COPY,   /* for the rest, a and b are other built-in resources */
  SCHED_FROM_SUM,
  SCHED_FROM_DIFFERENCE,
  SCHED_FROM_RATIO,
} SchedSource;

typedef enum
{
  SCHED_IS_LIMIT = 1 << 0,    /* enforced on the job, and a queue setting of the same name bounds it */
  SCHED_IS_PER_SLOT = 1 << 1, /* a limit that grows with the slots */
  SCHED_IS_MEMORY = 1 << 2,   /* asking for it reserves mem_free */
  SCHED_IS_LOAD = 1 << 3,     /* it changes by itself */
  SCHED_ZERO_COUNTS = 1 << 4, /* a limit for which 0 does not mean none */
} SchedTraits;

typedef struct
{
  const char *name;
  const char *shortcut;
  const char *type;
  const char *relop;
  SchedTraits traits;
  SchedSource source;
  gsize a;
  gsize b;
  const char *consumable;
} SchedBuiltin;

extern const SchedBuiltin sched_builtins[SCHED_N_BUILTINS];

typedef enum
{
  SCHED_TYPE_INT,
  SCHED_TYPE_DOUBLE,
  SCHED_TYPE_MEMORY,
  SCHED_TYPE_TIME,
  SCHED_TYPE_BOOL,
  SCHED_TYPE_STRING, /* text from here on */
  SCHED_TYPE_CSTRING,
  SCHED_TYPE_RESTRING,
  SCHED_TYPE_HOST,
} SchedType;

typedef enum
{
  SCHED_USE_NONE,
  SCHED_USE_SLOT,
  SCHED_USE_JOB,
  SCHED_USE_HOST,
} SchedUse;

/* The built-in consumables have the first pools. */
enum
{
  SCHED_POOL_SLOTS,
  SCHED_POOL_GPUS,
  SCHED_POOL_MEMORY,
};

typedef struct
{
  char *name;
  char *shortcut;
  int builtin; /* index in sched_builtins, or -1 */
  int pool;    /* index among the consumables, or -1 */
  SchedTraits traits;
  SchedType type;
  SchedUse use;
  guint orders;    /* the outcomes of a comparison that satisfy its relop */
  double fallback; /* what a job that does not ask consumes */
  gboolean declared;
  gboolean requestable;
  gboolean forced;
  gboolean scored;  /* the formula or a threshold uses it */
  guint n_watchers; /* requests that compare it */
} SchedResource;

typedef struct
{
  GPtrArray *all; /* the built-in ones first, in their order */
  GPtrArray *consumables;
  GHashTable *by_name;
  GHashTable *by_folded_name; /* NULL for a name that letter case alone tells apart */
} SchedResources;

void sched_resources_fill_catalog (HelmCatalog *catalog);
SchedResources *sched_resources_new (const HelmCatalog *catalog);
void sched_resources_free (SchedResources *self);
/* By name or shortcut, in any letter case where that leaves no doubt. */
SchedResource *sched_resources_find (const SchedResources *self, const char *name);
/* The same, leaving out those that sched_resources_ensure () made. */
SchedResource *sched_resources_find_declared (const SchedResources *self, const char *name);
/* Makes an undeclared number for a name that only a load sensor can give a value. */
SchedResource *sched_resources_ensure (SchedResources *self, const char *name);

SchedResource *sched_resource_new (const HelmObject *object);
void sched_resource_free (SchedResource *self);

static inline gboolean
sched_resource_is_text (const SchedResource *self)
{
  return self->type >= SCHED_TYPE_STRING;
}

/* Text gives NAN. The error says what was expected. */
gboolean sched_resource_parse (const SchedResource *self, const char *text, double *number, GError **error);
/* Whether "@left RELOP @right" holds. It never does for NAN. */
gboolean sched_resource_compare (const SchedResource *self, double left, double right);
/* For people: 1.5G, 01:00:00. */
char *sched_resource_format (const SchedResource *self, double number);
/* NAME=NUMBER, for programs. */
char *sched_resource_format_pair (const SchedResource *self, double number);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SchedResource, sched_resource_free)
