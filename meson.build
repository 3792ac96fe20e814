project('gridhelm', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
app_id = 'org.gridhelm.Gridhelm'

config = configuration_data()
config.set_quoted('HELM_VERSION', meson.project_version())
config.set_quoted('HELM_APP_ID', app_id)
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('HELM_LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wold-style-definition', '-Wpointer-arith',
    '-Wwrite-strings', '-Wfloat-conversion', '-Wimplicit-fallthrough', '-Wredundant-decls',
    '-ffunction-sections', '-fdata-sections', '-fstack-protector-strong',
  ),
  language: 'c',
)

includes = include_directories('.', 'src')
glib_dep = dependency('glib-2.0', version: '>= 2.74')
math_dep = cc.find_library('m')

# The master copies the agent and the commands to hosts that have nothing but sshd, so both are static.
# Sanitizers only work with dynamic linking.
static_tools = get_option('b_sanitize') == 'none'
tool_glib_dep = dependency('glib-2.0', static: static_tools)
tool_link_args = static_tools ? ['-static', '-Wl,--gc-sections'] : []
if static_tools and get_option('buildtype') != 'debug'
  tool_link_args += '-Wl,--strip-debug' # half of what would be uploaded
endif

subdir('src/common')
subdir('src/ssh')
subdir('src/backend/scheduler')
subdir('src/backend')
subdir('src/agents')
subdir('src/probe')
subdir('src/cli')
subdir('examples')
subdir('man')
subdir('completion')

# The programs find each other side by side, here as in bindir.
executable('gridhelmd', 'src/backend/main.c', dependencies: backend_dep, install: true)
executable('gridhelm-agent', 'src/agents/main.c',
  dependencies: [agent_dep, tool_glib_dep], link_args: tool_link_args, install: true)
executable('gridhelmctl', 'src/cli/main.c',
  dependencies: [cli_dep, tool_glib_dep], link_args: tool_link_args, install: true)
executable('gridhelm-pingpong', pingpong_sources, dependencies: pingpong_deps, install: true)
executable('quadtree', quadtree_sources)
if is_variable('primes_sources')
  executable('gridhelm-primes', primes_sources, dependencies: primes_deps, install: true)
  foreach name : ['mandelbrot', 'forecast']
    executable('gridhelm-' + name, 'examples/@0@/@0@.c'.format(name), 'examples/no-leak-check.c',
      dependencies: [primes_deps, math_dep], install: true)
  endforeach
endif
if get_option('console')
  subdir('data')
  subdir('src/ui')
  subdir('po')
  executable('gridhelm', 'src/ui/main.c', dependencies: ui_dep, install: true)
endif

if get_option('tests')
  foreach area : ['common', 'ssh', 'scheduler', 'backend', 'agents', 'cli', 'lending', 'ui']
    subdir('tests' / area)
  endforeach
  subdir('tests/network')
  subdir('tests/insight')
  subdir('bench')
  subdir('bindings/r')
endif
