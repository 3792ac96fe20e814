cli_sources = files(
  'cli.c',
  'commands.c',
)
foreach part : ['ctl', 'qrsh']
  if fs.exists(part + '-sources/meson.build')
    subdir(part + '-sources')
    cli_sources += get_variable(part + '_sources')
  endif
endforeach

cli_uses = [common_dep, dependency('jansson', static: static_tools)]
cli_dep = declare_dependency(
  link_whole: static_library('cli', cli_sources, dependencies: cli_uses),
  dependencies: cli_uses,
)
