cli_sources = files(
  'alteration.c',
  'cli.c',
  'commands.c',
  'control.c',
  'flags.c',
  'job-details-xml.c',
  'job-details.c',
  'job-facts.c',
  'job-rows.c',
  'offers.c',
  'output.c',
  'qacct-record.c',
  'qacct.c',
  'qalter.c',
  'qdel.c',
  'qhold.c',
  'qhost.c',
  'qmod.c',
  'qresub.c',
  'qrls.c',
  'qselect.c',
  'qstat-queues.c',
  'qstat.c',
  'qsub-sync.c',
  'qsub.c',
  'queues.c',
  'submitting.c',
  'tasks.c',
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
