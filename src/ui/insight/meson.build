ui_sources += files('diagnosis-facet.c', 'estimate-row.c', 'parts.c', 'rank-bars.c', 'scaling-chart.c', 'scaling-facet.c')
