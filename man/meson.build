# The q commands' pages are named gridhelm-qsub and so on, so that they hide no other scheduler's.
pages = {'gridhelm': 'gridhelm', 'gridhelmd': 'gridhelmd', 'gridhelmctl': 'gridhelmctl'}
foreach command : ['qacct', 'qalter', 'qconf', 'qdel', 'qhold', 'qhost', 'qmod', 'qresub', 'qrls', 'qrsh',
                   'qquota', 'qselect', 'qstat', 'qsub']
  pages += {command: 'gridhelm-' + command}
endforeach

# The lists of options come from the commands' own help.
help_program = executable('commands-for-help', '../src/cli/main.c', dependencies: [cli_dep, glib_dep])
make_page = find_program('make-page.py')

foreach source, page : pages
  custom_target(page + '.1',
    input: source + '.man',
    output: page + '.1',
    command: [make_page, meson.project_version(), help_program, '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
