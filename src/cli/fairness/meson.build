cli_sources += files(
  'metrics.c',
  'qacct-report.c',
  'qconf-quotas.c',
  'qconf-share-tree.c',
  'qquota.c',
  'standings.c',
)
