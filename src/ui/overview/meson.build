ui_sources += files(
  'attention.c',
  'concerns.c',
  'heat-map.c',
  'overview-page.c',
)
