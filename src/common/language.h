/* Finding the translations. */
#pragma once

/* Uses the catalogs in the build folder when the program runs from there, and else the installed ones. */
void helm_bind_translations (void);
