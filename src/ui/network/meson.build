ui_sources += files(
  'link-lists.c',
  'link-matrix.c',
  'log-chart.c',
  'network-view.c',
)
