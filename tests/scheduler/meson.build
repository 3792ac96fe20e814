scheduler_rig_dep = declare_dependency(
  link_with: static_library('scheduler-rig', 'rig.c', dependencies: scheduler_dep),
  include_directories: include_directories('.'),
  dependencies: [scheduler_dep, glib_dep],
)

# The seed is fixed here. Run by hand, each test draws a new one and prints it.
foreach name : ['fairness', 'parsers', 'properties', 'scenarios']
  test('scheduler-' + name,
    executable('test-scheduler-' + name, 'test-' + name + '.c', dependencies: scheduler_rig_dep),
    args: ['--tap', '--seed=R02S0123456789abcdef0123456789abcdef'],
    env: {'G_TEST_SRCDIR': meson.current_source_dir()},
    protocol: 'tap',
    suite: 'scheduler',
    timeout: 120,
  )
endforeach
