access_sources = files(
  '../store/audit.c',
  'audit.c',
  'gate.c',
  'jobs.c',
  'people.c',
  'shared-master.c',
  'turns.c',
)
