ui_sources += files('fairness-page.c', 'live-table.c', 'tables.c')
