if is_variable('ui_dep')
  executable('console-stand-in', 'stand-in.c', dependencies: [common_dep, glib_dep, math_dep])
  shared_module('console-probe', 'probe.c',
    name_prefix: '', dependencies: dependency('gtk4', include_type: 'system'))
endif
