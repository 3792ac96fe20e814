/* Linked into the MPI examples. Open MPI does not free what it allocates, which LeakSanitizer would count
 * against them. */
const char *__lsan_default_options (void);

const char *
__lsan_default_options (void)
{
  return "detect_leaks=0";
}
