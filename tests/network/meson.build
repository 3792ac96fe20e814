foreach name : ['least-squares', 'map', 'mpi-output', 'placement', 'results']
  test('network-' + name,
    executable('test-network-' + name, 'test-@0@.c'.format(name), dependencies: [backend_dep, scheduler_rig_dep]),
    args: ['--tap', '--seed=R02S00000001000000020000000300000004'],
    env: {'G_TEST_SRCDIR': meson.current_source_dir()},
    protocol: 'tap',
    suite: 'network',
  )
endforeach
