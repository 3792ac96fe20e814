ui_sources += files(
  'input.c',
  'ledger.c',
  'painter.c',
  'plot.c',
  'range-picker.c',
  'refresher.c',
  'series-source.c',
  'time-chart.c',
  'units.c',
)

# The templates and styles of the charts and of the Overview, History and Settings pages.
ui_resources += import('gnome').compile_resources('pages-resources', '../../../data/pages.gresource.xml',
  source_dir: '../../../data', c_name: 'helm_pages')
