agent_sources += files(
  'cache.c',
  'courier.c',
  'phases.c',
  'stager.c',
)
