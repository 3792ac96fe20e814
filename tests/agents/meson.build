foreach name : ['command', 'cpus', 'environment', 'load', 'mpi', 'sensor-report', 'streams', 'tenant']
  test('agent-' + name,
    executable('test-agent-' + name, 'test-' + name + '.c', dependencies: [agent_dep, glib_dep]),
    env: {'G_TEST_SRCDIR': meson.current_source_dir()},
    protocol: 'tap',
    suite: 'agents',
  )
endforeach
