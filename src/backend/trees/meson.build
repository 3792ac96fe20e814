trees_sources = files(
  'family.c',
  'loans.c',
  'misses.c',
  'spawn.c',
  'split.c',
  'trees.c',
  'views.c',
  'waits.c',
)
