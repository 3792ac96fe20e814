#!/bin/bash
# The interpreter is -S, else #!, else a Bourne shell, however the script was saved.
# Differs from Grid Engine, which ignores #! and trips over CRLF.
. "$COMPAT_LIB"

printf '#!/usr/bin/perl\nprint "perl\\n";\n' >shebang
printf '#!/usr/bin/perl\necho shell\n' >overridden
printf '\xef\xbb\xbf#!/bin/sh\r\n#$ -o windows.log\r\nword=clean\r\necho "$word"\r\n' >windows
cp windows original

submit -cwd -o shebang.log shebang
submit -cwd -o overridden.log -S /bin/sh overridden
submit -cwd windows
submit -cwd -o program.log /bin/echo 'a  b'
finish "${submitted[@]}"
holds shebang.log perl
holds overridden.log shell
holds windows.log clean
holds program.log 'a  b'
cmp -s windows original || fail 'the script was changed'
