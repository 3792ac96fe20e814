ui_uses = [
  common_dep,
  dependency('gtk4', version: '>= 4.8', include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
  dependency('gtksourceview-5', include_type: 'system'),
  dependency('jansson'),
  dependency('libnotify', include_type: 'system'),
  declare_dependency(compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  ]),
]

ui_sources = files(
  'application.c',
  'desktop-notes.c',
  'grid-actions.c',
  'hosts/add-hosts-dialog.c',
  'hosts/comparison.c',
  'hosts/host-card.c',
  'hosts/host-page.c',
  'hosts/host-table.c',
  'hosts/hosts-form.c',
  'hosts/hosts-page.c',
  'hosts/joining-row.c',
  'hosts/key-offer.c',
  'hosts/metrics.c',
  'jobs/edit-dialog.c',
  'jobs/facts-facet.c',
  'jobs/job-columns.c',
  'jobs/job-details.c',
  'jobs/job-facet.c',
  'jobs/job-list.c',
  'jobs/jobs-page.c',
  'jobs/output-view.c',
  'jobs/placement-facet.c',
  'jobs/processes-facet.c',
  'jobs/script-facet.c',
  'jobs/selection-bar.c',
  'jobs/usage-facet.c',
  'model/grid-model.c',
  'model/item-list.c',
  'model/item.c',
  'model/load-history.c',
  'model/status.c',
  'model/uplink.c',
  'notifier.c',
  'preferences-dialog.c',
  'preferences.c',
  'queues/instance-row.c',
  'queues/queues-page.c',
  'submit/draft.c',
  'submit/example.c',
  'submit/job-options.c',
  'submit/options-form.c',
  'submit/script-editor.c',
  'submit/submit-dialog.c',
  'submit/templates.c',
  'widgets/columns.c',
  'widgets/item-view.c',
  'widgets/load-graph.c',
  'widgets/note-list.c',
  'widgets/path-row.c',
  'widgets/script-view.c',
  'widgets/status-label.c',
  'widgets/util.c',
  'widgets/verdict-row.c',
  'window.c',
)
ui_resources = [ui_resources]
foreach part : ['charts', 'settings', 'overview', 'history', 'grids', 'language']
  if fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach

# The resources register themselves, so nothing would pull them out of a library.
ui_dep = declare_dependency(
  link_with: static_library('ui', ui_sources, dependencies: ui_uses),
  sources: ui_resources,
  dependencies: ui_uses,
)
