ui_sources += files(
  'bars.c',
  'csv.c',
  'export.c',
  'history-page.c',
  'log-view.c',
  'timeline.c',
  'usage.c',
)
